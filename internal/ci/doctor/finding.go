// Package doctor checks on GitHub what init cannot check in a checkout. [Read] asks GitHub, and never writes.
// [Diagnose] turns the answers into findings, and is a function of plain values.
package doctor

import (
	"fmt"
	"slices"

	"github.com/shardline/shardline/internal/machine"
)

// Status is the outcome of one finding.
type Status string

// The statuses. What the token may not see, or what has not happened yet, is Unknown.
const (
	OK      Status = "ok"
	Problem Status = "problem"
	Unknown Status = "unknown"
)

// Finding is what one check says of one thing.
type Finding struct {
	Check   string `json:"check"`
	Subject string `json:"subject"` // such as a label, a file or a pool
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"` // set unless the status is OK
}

// Findings are in the order of the checks.
type Findings []Finding

// Count returns how many findings have a status.
func (all Findings) Count(status Status) (count int) {
	for _, finding := range all {
		if finding.Status == status {
			count++
		}
	}
	return count
}

// Diagnose runs every check.
func Diagnose(facts *Facts) (all Findings) {
	for _, check := range []struct {
		name string
		run  func(*Facts) Findings
	}{
		{"labels", checkLabels},
		{"workflows", checkWorkflows},
		{"required-checks", checkRequired},
		{"action", checkAction},
		{"allowed-actions", checkPolicy},
		{"runners", checkRunners},
		{"history", checkHistory},
	} {
		for _, finding := range check.run(facts) {
			finding.Check = check.name
			all = append(all, finding)
		}
	}
	return all
}

// about is the subject of a finding. Its methods take the message.
type about string

func (a about) ok(format string, args ...any) Finding      { return a.finding(OK, format, args) }
func (a about) problem(format string, args ...any) Finding { return a.finding(Problem, format, args) }
func (a about) unknown(format string, args ...any) Finding { return a.finding(Unknown, format, args) }

func (a about) finding(status Status, format string, args []any) Finding {
	return Finding{Subject: string(a), Status: status, Message: fmt.Sprintf(format, args...)}
}

// cannotRead is the finding for something that could not be read. A person can see it on the page.
func (a about) cannotRead(err error, page string) Finding {
	finding := a.unknown("%v", err)
	if machine.IsFault(err) {
		return finding.fix("Run doctor again later.")
	}
	return finding.fix("Look at %s, or run doctor with a token that may read this.", page)
}

func (f Finding) fix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

func sortedSet(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
