package local

import (
	"path/filepath"

	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/internal/runner/results"
)

// Prepare takes the host's results folder for one run, until release is called. The default is in root's [StateDir].
// With resume, the folder keeps its results and the host takes their plan, if that is for the same tests.
func Prepare(host *runner.Host, root string, resume bool) (release func(), err error) {
	if host.Results == "" {
		state, err := StateDir(root)
		if err != nil {
			return nil, err
		}
		host.Results = filepath.Join(state, "results")
	}
	release, err = results.Claim(host.Results)
	if err != nil {
		return nil, err
	}
	planFile := filepath.Join(host.Results, "plan.json")
	if resume {
		old, err := results.ReadPlan(planFile)
		if err == nil && sameTests(old, host.Plan) {
			host.Plan = old
			return release, nil
		}
		host.Logf("starting afresh: there is no earlier run of these tests at this commit")
	}
	err = results.Clear(host.Results)
	if err == nil {
		err = results.WriteJSON(planFile, host.Plan)
	}
	if err != nil {
		release()
	}
	return release, err
}
