package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/shardline/shardline/internal/actions"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/results"
	"github.com/shardline/shardline/workflows"
)

func (a *app) verdictStep(context.Context) error {
	plan, err := results.ReadPlan(a.job.Input("plan"))
	if err != nil {
		return err
	}
	dir := a.job.Input("results")
	verdict, err := a.judgeResults(plan, dir)
	if err != nil {
		return err
	}
	for _, job := range strings.Fields(a.job.Input("required")) {
		if name, result, _ := strings.Cut(job, "="); result != github.Success {
			verdict.Object(fmt.Sprintf("the job %s must succeed, and its result is %q", name, result))
		}
	}
	a.job.Summarize(actions.VerdictSummary(verdict)...)
	if !verdict.Green() {
		a.job.Annotate(actions.Error, "Verdict", strings.Join(append([]string{actions.Headline(verdict)}, verdict.Objections...), "\n"))
	}
	if err := results.WriteJSON(filepath.Join(dir, workflows.VerdictFile), verdict); err != nil {
		return err
	}
	return a.showVerdict(verdict, verdictOptions{results: dir})
}
