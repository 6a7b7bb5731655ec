package project

import (
	"fmt"

	"github.com/shardline/shardline/shards"
)

// maxUnmetNotes limits the notes on tests that were named and left out, since a directory may hold hundreds.
const maxUnmetNotes = 10

// PlanOptions are what a plan depends on besides the project.
type PlanOptions struct {
	Selection Selection
	// Changed is nil if the change is not known. Then no test is left out for it.
	Changed      []string
	History      *shards.History
	FailedBefore []shards.TestID
	Quarantine   map[string]string
}

// Plan selects tests and cuts them into shards. The notes are for the user, also if there is an error.
func (p *Project) Plan(options PlanOptions) (plan *shards.Plan, notes []string, err error) {
	request, err := p.Request(options.Selection)
	if err != nil {
		return nil, nil, err
	}
	unmet := request.Unmet()
	for _, reason := range unmet[:min(len(unmet), maxUnmetNotes)] {
		notes = append(notes, "left out "+reason)
	}
	if len(unmet) > maxUnmetNotes {
		notes = append(notes, fmt.Sprintf("left out %d more", len(unmet)-maxUnmetNotes))
	}
	request.Changed = options.Changed
	request.History = options.History
	request.FailedBefore = options.FailedBefore
	request.Quarantine = options.Quarantine
	affectsAll, err := p.LeaveOutUnaffected(&request)
	if err != nil {
		return nil, notes, err
	}
	if affectsAll != "" {
		notes = append(notes, "nothing is left out, since a change to "+affectsAll+" may affect any test")
	}
	p.addNeverRun(&request)
	plan, err = shards.NewPlan(request)
	return plan, notes, err
}
