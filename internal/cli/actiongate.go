package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/shardline/shardline/internal/action"
	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/output/markdown"
	"github.com/shardline/shardline/workflows"
)

func (a *app) gateStep(ctx context.Context) error {
	decision, pull, err := a.askGate(ctx)
	if err != nil {
		return err
	}
	state, level, next := "closed", action.Error, ` Then choose "Re-run failed jobs".`
	switch {
	case decision.Open():
		a.logf("The gate is open.")
		return errors.Join(a.job.Output("gate", "open"), a.job.Output("keep-going", strconv.FormatBool(pull.HasLabel(gate.KeepGoingLabel))))
	case decision.Quiet:
		state, level, next = "idle", action.Notice, ` Then choose "Re-run all jobs".`
	case decision.Cause == gate.NotDispatchable, decision.Cause == gate.OldBase:
		next = ""
	}
	message := decision.Message() + next
	a.job.Annotate(level, workflows.GateClosedStep, message)
	a.job.Summarize(markdown.Heading(workflows.GateClosedStep), markdown.Paragraph(message))
	return a.job.Output("gate", state)
}

// askGate reads the pull request as it is now: a re-run gets the event of the first attempt.
func (a *app) askGate(ctx context.Context) (decision gate.Decision, pull github.PullRequest, err error) {
	event, err := github.ReadEvent(a.getenv)
	if err != nil {
		return decision, pull, err
	}
	number, dispatched := event.Inputs[workflows.InputPullRequest]
	if dispatched {
		if pull.Number, err = strconv.Atoi(number); err != nil {
			return decision, pull, fmt.Errorf("%q is not the number of a pull request", number)
		}
	} else if event.PullRequest != nil {
		pull = *event.PullRequest
	} else {
		return decision, pull, nil // only people with write access can push, queue a merge or dispatch
	}
	client, err := a.github(ctx)
	if err != nil {
		return decision, pull, err
	}
	if pull, err = client.PullRequest(ctx, pull.Number); err != nil {
		return decision, pull, err
	}
	if dispatched {
		return gate.DecideDispatch(pull, event.Inputs[workflows.InputCommit], workflows.TakesForks(a.root)), pull, nil
	}
	cfg, err := a.testConfig()
	if err != nil {
		return decision, pull, err
	}
	pipeline, err := cfg.Pipeline(a.job.Input("pipeline"))
	if err != nil {
		return decision, pull, err
	}
	runID, _ := strconv.ParseInt(a.getenv("GITHUB_RUN_ID"), 10, 64)
	attempt := gate.Attempt{Pipeline: pipeline.Name, RunID: runID, Actor: a.getenv("GITHUB_TRIGGERING_ACTOR")}
	decision, err = gate.Check(ctx, client, gate.RulesOf(cfg, pipeline.Name), pull, attempt)
	return decision, pull, err
}
