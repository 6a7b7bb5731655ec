package triage

import (
	"io"
	"strings"

	"github.com/shardline/shardline/shards"
)

// Evidence is what is known of a try that went wrong, beside its output.
type Evidence struct {
	Exit
	// Kind and Reason are set if the try failed only because cases did not run.
	Kind, Reason string
	// NoDevices is set if the test's pool has no accelerators.
	NoDevices bool
	// Cases are those that failed or were cut short.
	Cases []string
	// Tracebacks are those of the failed cases, or else of the exception that ended the script, as Python prints them.
	// There are none if the test ran out of the probe's sight, or crashed.
	Tracebacks []string
	// HungCase and Stack say where the test stood at its time limit. Stack is as faulthandler writes it.
	HungCase, Stack string
}

// Totals returns what the closing summary says, once all output has been written.
func (r *Reader) Totals() Totals {
	r.finish()
	if r.summary.totals == unfinished {
		return SomeFailed
	}
	return r.summary.totals
}

// Explain returns why a try went wrong, and whether a second try cannot help.
func (r *Reader) Explain(e Evidence) (failure *shards.Failure, noRetry bool) {
	if r.errors.root == nil && !e.TimedOut {
		_, _ = io.WriteString(r, strings.Join(e.Tracebacks, "\n")+"\n") // it never fails
	}
	r.finish()
	if len(e.Cases) > 0 {
		r.summary.cases = nil
		for _, name := range e.Cases[:min(len(e.Cases), maxCases)] {
			r.summary.cases = append(r.summary.cases, plain(name))
		}
	}
	switch {
	case e.TimedOut:
		failure = r.timeout()
		if e.HungCase != "" {
			failure.Reason = plain(strings.Replace(failure.Reason, "timed out", "timed out in "+e.HungCase, 1))
		}
		if stack := strings.Split(strings.TrimSpace(e.Stack), "\n"); len(stack) > 1 {
			failure.Lines = failure.Lines[max(0, len(failure.Lines)-tailLines/2):]
			for _, text := range stack[:min(len(stack), maxLines-len(failure.Lines))] {
				failure.Lines = append(failure.Lines, plain(text))
			}
		}
		return failure, true
	case e.Reason != "":
		f := finding{rule: rule{cause: shards.CauseCode, kind: e.Kind}, message: e.Reason}
		f.lines = lastLines(r.recent, tailLines)
		return r.failure(&f), false
	}
	noRetry = cannotLoad(r.errors.root) && cannotLoad(r.errors.latest) &&
		(r.errors.reported == nil || cannotLoad(r.errors.reported))
	return r.failure(r.cause(e.Exit)), noRetry
}
