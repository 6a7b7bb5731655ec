package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/junit"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/runner/results"
	"github.com/shardline/shardline/shards"
)

// verdictOptions are the flags that verdict and local share.
type verdictOptions struct {
	results, junitFile string
	asJSON             bool
}

func (o *verdictOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.results, "results", "", "the `folder` of journals and logs")
	cmd.Flags().StringVar(&o.junitFile, "junit", "", "the `file` to write JUnit XML to (default: junit.xml in the results folder)")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print the verdict as JSON")
}

func (a *app) verdictCommand() *cobra.Command {
	var planFile string
	var options verdictOptions
	cmd := &cobra.Command{
		Use:     "verdict",
		Short:   "Compare a plan with its results",
		Long:    "Compare a plan with the journals of all its shards and attempts. A test with no result is red.",
		Example: "  shardline verdict --plan plan.json --results results",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan, err := results.ReadPlan(planFile)
			if err != nil {
				return err
			}
			if _, err := os.Stat(options.results); errors.Is(err, fs.ErrNotExist) {
				a.logf("there is no folder %s, so no test has a result", options.results)
			}
			verdict, err := a.judge(cmd.Context(), plan, options.results)
			if err != nil {
				return err
			}
			return a.showVerdict(verdict, options)
		},
	}
	cmd.Flags().StringVar(&planFile, "plan", "", "the plan's `file`")
	options.addFlags(cmd)
	_ = cmd.MarkFlagRequired("plan") // fails only for a flag that does not exist
	_ = cmd.MarkFlagRequired("results")
	return cmd
}

func (a *app) judge(ctx context.Context, plan *shards.Plan, resultsDir string) (*shards.Verdict, error) {
	verdict, err := a.judgeResults(plan, resultsDir)
	if err != nil {
		return nil, err
	}
	if err := a.checkCommit(ctx, plan); err != nil {
		verdict.AddObjection(err.Error())
	}
	return verdict, nil
}

// judgeResults is judge for a job whose workspace is not the plan's checkout.
func (a *app) judgeResults(plan *shards.Plan, resultsDir string) (*shards.Verdict, error) {
	journal, err := results.Read(resultsDir, plan)
	if err != nil {
		return nil, err
	}
	if journal.Foreign > 0 {
		a.logf("ignored %s of another plan or commit", format.Count(journal.Foreign, "result"))
	}
	return shards.Judge(plan, journal), nil
}

// showVerdict writes the verdict in the forms that were asked for, and returns errRed for a red one.
func (a *app) showVerdict(verdict *shards.Verdict, options verdictOptions) error {
	xml, err := junit.XML(verdict)
	if err != nil {
		return err
	}
	unwritten := results.WriteFile(cmp.Or(options.junitFile, filepath.Join(options.results, "junit.xml")), xml)
	if options.asJSON {
		err = a.printJSON(verdict)
	} else {
		a.verdictView(options.results).Write(a.stdout, verdict)
	}
	if unwritten != nil && options.junitFile != "" && verdict.Green() {
		return unwritten
	} else if unwritten != nil { // results that can only be read still have a verdict
		a.logf("no JUnit XML: %v", unwritten)
	}
	if err == nil && !verdict.Green() {
		return errRed
	}
	return err
}

func (a *app) verdictView(resultsDir string) terminal.VerdictView {
	view := terminal.VerdictView{Palette: a.palette(a.stdout), Results: resultsDir}
	if a.root != "." {
		view.Flags = append(view.Flags, "-C", a.root)
	}
	if a.configFile != "" {
		view.Flags = append(view.Flags, "--config", a.configFile)
	}
	return view
}
