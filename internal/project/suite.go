package project

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/shardline/shardline/internal/suggest"
	"github.com/shardline/shardline/internal/textfile"
	"github.com/shardline/shardline/shards"
)

// SuitePart is a share of one suite, chosen as SGLang's run_suite.py chooses it.
type SuitePart struct {
	Backend, Suite string
	// Nightly takes only the registrations that say nightly=True, in place of only the others.
	Nightly bool
	// Specs, if there are any, narrow the suite to those files, whether nightly or not.
	Specs []string
	// Index counts from 0, and is less than Of.
	Index, Of int
	// Estimates replaces est_time in cutting the suite, by file.
	Estimates map[string]float64
	// Quarantine maps a file to the reason why its failures do not block.
	Quarantine map[string]string
}

// PlanSuite returns a plan with the part as its one shard, or with no shard if the part is empty.
// It needs no pipeline, and no pool.
func (p *Project) PlanSuite(part SuitePart) (*shards.Plan, error) {
	tests := slices.DeleteFunc(slices.Clone(p.Tests), func(t shards.Test) bool {
		return t.Backend != part.Backend || t.Suite != part.Suite || t.Nightly != part.Nightly && len(part.Specs) == 0
	})
	if len(part.Specs) > 0 {
		files, err := shards.Resolve(part.Specs, tests)
		if err != nil {
			return nil, fmt.Errorf("in the suite %s, %w", part.Suite, err)
		}
		tests = shards.Filter{Files: files}.Narrow(tests)
	}
	if len(tests) == 0 && !slices.Contains(p.Config.DeclaredSuites(), part.Suite) {
		return nil, p.emptySuite(part)
	}
	plan := &shards.Plan{Version: shards.PlanVersion, Commit: p.Commit, Partial: true, Shards: []shards.Shard{}}
	var enabled []shards.PlannedTest
	for _, test := range tests {
		planned := shards.PlannedTest{TestID: test.TestID, Estimate: test.EstTime, Quarantine: part.Quarantine[test.Path()]}
		if estimate, found := part.Estimates[test.File]; found {
			planned.Estimate, planned.Declared = estimate, test.EstTime
		}
		if test.Disabled == nil {
			enabled = append(enabled, planned)
		} else {
			plan.Skipped = append(plan.Skipped, shards.Skipped{TestID: test.TestID, Reason: "disabled: " + *test.Disabled})
		}
	}
	var own []shards.PlannedTest
	if part.Index < len(enabled) {
		own = shards.Pack(enabled, min(part.Of, len(enabled)))[part.Index]
	}
	for _, problem := range p.Problems {
		if !problem.Warning && (!problem.EntryPoint || slices.ContainsFunc(own, func(t shards.PlannedTest) bool { return t.Path() == problem.File })) {
			plan.Problems = append(plan.Problems, problem)
			own = slices.DeleteFunc(own, func(t shards.PlannedTest) bool { return problem.EntryPoint && t.Path() == problem.File })
		}
	}
	if len(own) > 0 {
		pool, _ := p.Config.Fleet().For(own[0].TestID)
		shard := shards.Shard{ID: fmt.Sprintf("part-%d-of-%d", part.Index+1, part.Of), Wave: 1, Pool: pool.Name, Tests: own}
		plan.Shards = append(plan.Shards, shard)
	}
	return plan, nil
}

func (p *Project) emptySuite(part SuitePart) error {
	var known []string
	for _, test := range p.Tests {
		if test.Suite == part.Suite && test.Backend == part.Backend && test.Nightly {
			return fmt.Errorf("the suite %q has only nightly tests; add --nightly", part.Suite)
		} else if test.Suite == part.Suite && test.Backend == part.Backend {
			return fmt.Errorf("the suite %q has no nightly tests; leave out --nightly", part.Suite)
		} else if test.Backend == part.Backend {
			known = append(known, test.Suite)
		}
	}
	return fmt.Errorf("no %s test is registered in the suite %q, and the configuration does not name it under suites%s",
		part.Backend, part.Suite, suggest.DidYouMean(part.Suite, known))
}

// ReadPartitionModel returns a suite's measured times, by file, from SGLang's model.json.
func ReadPartitionModel(file, suite string) (map[string]float64, error) {
	text, err := textfile.Read(file, 64<<20)
	if err != nil {
		return nil, err
	}
	var model struct {
		Est map[string]map[string]float64 `json:"est"`
	}
	if err := json.Unmarshal(text, &model); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return model.Est[suite], nil
}
