// Package gate decides whether a pull request may use the accelerators now.
package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
)

// KeepGoingLabel on a pull request lets every test run, also after a failure.
const KeepGoingLabel = "bypass-fastfail"

// Rules are one pipeline's conditions.
type Rules struct {
	config.Gate
	Labels   []string
	Optional bool
}

// RulesOf returns the rules of a pipeline.
func RulesOf(c *config.Config, pipeline string) Rules {
	return Rules{Gate: c.Gate, Labels: c.Pipelines[pipeline].Label, Optional: c.Pipelines[pipeline].Optional}
}

// Facts are what the gate goes by.
type Facts struct {
	// Pull is the pull request as it stands now, not as a replayed event has it.
	Pull github.PullRequest
	// Wait is zero unless a cool-down is under way.
	Wait Wait
}

// Wait is a cool-down that has not ended.
type Wait struct {
	Login string
	Until time.Time
}

// Cause says why a gate is closed.
type Cause string

// The causes of a closed gate.
const (
	NoLabel  Cause = "label"
	NotOpen  Cause = "closed"
	Draft    Cause = "draft"
	CoolDown Cause = "cool-down"
)

// Decision is the gate's answer. The zero value is an open gate.
type Decision struct {
	Cause Cause
	// Reason says in plain text why the gate is closed, and Remedy how to open it.
	Reason, Remedy string
	// Quiet is set when nobody has asked for an optional pipeline, whose run then shows no red.
	Quiet bool
	// Until is the end of a cool-down.
	Until time.Time
}

// Open reports whether the tests may start.
func (d Decision) Open() bool { return d.Cause == "" }

// Message returns the reason and the remedy as running text.
func (d Decision) Message() string { return d.Reason + " " + d.Remedy }

// Decide returns the first cause that keeps the gate closed, if there is one.
func Decide(rules Rules, facts Facts) Decision {
	missing := slices.DeleteFunc(slices.Clone(rules.Labels), facts.Pull.HasLabel)
	switch {
	case len(missing) > 0:
		return Decision{
			Cause: NoLabel, Quiet: rules.Optional,
			Reason: fmt.Sprintf("The pull request lacks the label %s.", strings.Join(missing, " and the label ")),
			Remedy: "Ask a maintainer to add it.",
		}
	case !facts.Pull.Open:
		return Decision{Cause: NotOpen, Reason: "The pull request is closed.", Remedy: "Reopen it."}
	case facts.Pull.Draft && !rules.Drafts:
		return Decision{Cause: Draft, Reason: "The pull request is a draft.", Remedy: "Mark it ready for review."}
	case !facts.Wait.Until.IsZero():
		return Decision{
			Cause:  CoolDown,
			Until:  facts.Wait.Until,
			Reason: fmt.Sprintf("%s has started this pipeline lately, and has a cool-down between runs.", facts.Wait.Login),
			Remedy: fmt.Sprintf("Wait until %s, or ask someone with write access to re-run it.", facts.Wait.Until.UTC().Format("2006-01-02 15:04:05 MST")),
		}
	}
	return Decision{}
}
