package triage

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/shardline/shardline/shards"
)

const (
	maxLines  = 20
	tailLines = 10
	// noTestsStatus is the exit status of pytest, and of unittest since Python 3.12, when no test ran.
	noTestsStatus = 5
)

// Exit says how a test's process ended.
type Exit struct {
	Code     int
	Signal   string // such as "SIGSEGV"; empty if it exited by itself
	TimedOut bool
}

// Judgement is the result of one try.
type Judgement struct {
	Outcome shards.Outcome
	Failure *shards.Failure // nil unless it failed or timed out
	NoRetry bool            // a second try cannot help
}

// Judge decides the try, once all its output has been written.
func (r *Reader) Judge(exit Exit) Judgement {
	r.finish()
	totals := r.summary.totals
	normalExit := exit.Signal == "" && (exit.Code == 0 || exit.Code == noTestsStatus)
	switch {
	case exit.TimedOut:
		return Judgement{shards.OutcomeTimeout, r.timeout(), true}
	case normalExit && totals == AllSkipped:
		return Judgement{Outcome: shards.OutcomeSkipped}
	case normalExit && totals == NoneFound:
		f := finding{rule: rule{cause: shards.CauseCode, kind: "no-tests"}, message: "no tests were found"}
		f.lines = []string{r.summary.text}
		return Judgement{shards.OutcomeFailed, r.failure(&f), true}
	case normalExit && exit.Code == 0 && totals != SomeFailed && totals != unfinished:
		return Judgement{Outcome: shards.OutcomePassed}
	}
	// A module may log a failed optional import and carry on, so the last error must be of that kind too.
	noRetry := cannotLoad(r.errors.root) && cannotLoad(r.errors.latest) &&
		(r.errors.reported == nil || cannotLoad(r.errors.reported))
	return Judgement{shards.OutcomeFailed, r.failure(r.cause(exit)), noRetry}
}

// JudgeSetup explains the output of a set-up step that failed.
func (r *Rules) JudgeSetup(output io.Reader) (*shards.Failure, error) {
	reader := r.NewReader()
	reader.errors.setup = true
	if _, err := io.Copy(reader, output); err != nil {
		return nil, fmt.Errorf("reading the output of the set-up step: %w", err)
	}
	reader.finish()
	return reader.failure(reader.cause(Exit{})), nil
}

func cannotLoad(f *finding) bool { return f != nil && (f.kind == kindImport || f.kind == kindSyntax) }

// cause returns the error that best explains a failure: the root, else a symptom, else the last lines.
func (r *Reader) cause(exit Exit) *finding {
	if f := cmp.Or(r.errors.root, r.errors.symptom); f != nil {
		return f
	}
	tail := lastLines(r.recent, tailLines)
	f := &finding{rule: rule{cause: shards.CauseUnknown, kind: kindExit}, lines: tail}
	switch {
	case exit.Signal != "":
		f.kind, f.message = "signal", "killed by "+exit.Signal
	case r.summary.totals == SomeFailed, r.summary.totals == unfinished && exit.Code == 0 && !r.errors.setup:
		f.message = r.summary.text
	case r.summary.clean() && !r.errors.setup:
		f.message = fmt.Sprintf("exit status %d after the tests had passed", exit.Code)
	case len(tail) > 0:
		f.message = tail[len(tail)-1]
		if last := r.lastWarning(tail); last != nil {
			f.rule, f.message = last.rule, last.message
		}
	case r.errors.setup:
		f.message = "the step printed nothing"
	default:
		f.message = fmt.Sprintf("exit status %d, with no output", exit.Code)
	}
	return f
}

// lastWarning returns the warning that the output ends in, notices of a retry aside. It was not survived after all.
func (r *Reader) lastWarning(tail []string) *finding {
	for _, text := range slices.Backward(tail) {
		f, _ := r.errors.parse(line{text: text, candidates: r.prefilter.candidates([]byte(text))})
		if f != nil || !retrying.matches(text) {
			return f
		}
	}
	return nil
}

// timeout explains a hang by an error before it, since a dead worker leaves the others waiting.
func (r *Reader) timeout() *shards.Failure {
	f := finding{rule: rule{cause: shards.CauseUnknown, kind: kindTimeout}, message: "timed out"}
	f.lines = lastLines(r.recent, tailLines)
	if root := r.errors.root; root != nil {
		f.message += " after " + root.message
		if root.cause == shards.CauseMachine && (root.kind != kindDownload || root.raised) {
			f.rule = root.rule
		}
	}
	return r.failure(&f)
}

func (r *Reader) failure(f *finding) *shards.Failure {
	lines := f.lines
	identity := []string{f.message}
	// The first error may be one that a passing case provoked, so the one that the framework reports counts too.
	reported := r.errors.reported
	if reported != nil && reported != f && reported.message != f.message && f.kind != kindTimeout {
		lines = slices.Concat(lines[:min(len(lines), maxLines/2)], reported.lines)
		if reported.role != symptom && f.cause != shards.CauseMachine {
			identity = append(identity, reported.message)
		}
	}
	if (f.kind == kindAssertion || f.kind == kindExit) && len(r.summary.cases) > 0 {
		identity = append(identity, r.summary.cases[0]) // "False is not true" is the same error only in the same case
	}
	failure := &shards.Failure{
		Cause: f.cause, Kind: f.kind, Reason: plain(f.message),
		Cases: r.summary.cases, Signature: signature(identity),
	}
	for _, text := range lines[:min(len(lines), maxLines)] {
		failure.Lines = append(failure.Lines, plain(text))
	}
	return failure
}
