package render

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/shardline/shardline/shards"
)

// VerdictView writes verdicts for a terminal.
type VerdictView struct {
	Palette Palette
	// Results is the folder that holds the logs.
	Results string
	// Flags are those that a person must repeat to reach the same project, such as -C.
	Flags []string
}

// Write leads with what failed, and ends with the conclusion.
func (view VerdictView) Write(w io.Writer, v *shards.Verdict) {
	for _, result := range v.Where(func(r shards.Result) bool { return r.Status.Failed() && r.Blocks() }) {
		view.failure(w, v, result)
	}
	Problems(w, v.Problems)
	for _, objection := range v.Objections {
		fmt.Fprintln(w, view.Palette.Bad("RED"), Plain(objection))
	}
	for _, group := range NotRunGroups(v) {
		view.notRunGroup(w, group)
	}
	notRun := v.Where(func(r shards.Result) bool { return r.Status == shards.StatusNotRun && r.WhyNotRun == "" })
	shown := len(notRun)
	if slices.ContainsFunc(v.Tests, func(r shards.Result) bool { return r.Status.Failed() || r.HandedBack }) {
		shown = min(shown, longList) // the reason stands above, and must not scroll away
	}
	for _, result := range notRun[:shown] {
		fmt.Fprintln(w, view.Palette.Bad("NOT RUN"), Name(result.TestID)+because(result.Failure))
	}
	if shown < len(notRun) {
		fmt.Fprintf(w, "%s and %d more\n", view.Palette.Bad("NOT RUN"), len(notRun)-shown)
	}
	for _, result := range v.Tests {
		for _, remark := range Remarks(result) {
			fmt.Fprintln(w, view.Palette.Odd(strings.ToUpper(remark.Kind)), Name(result.TestID)+remark.Detail)
		}
	}
	word := view.Palette.Good("Green:")
	if !v.Green() {
		word = view.Palette.Bad("Red:")
	}
	fmt.Fprintln(w, word, Tally(v))
}

func (view VerdictView) notRunGroup(w io.Writer, group NotRunGroup) {
	fmt.Fprintf(w, "%s %s: %s\n", view.Palette.Bad("NOT RUN"), Count(len(group.Tests), "test"), group.Reason)
	for _, result := range group.Tests[:min(len(group.Tests), longList)] {
		fmt.Fprintln(w, "  test:", Name(result.TestID))
	}
	if len(group.Tests) > longList {
		fmt.Fprintf(w, "  and %d more\n", len(group.Tests)-longList)
	}
}

func (view VerdictView) failure(w io.Writer, v *shards.Verdict, result shards.Result) {
	fmt.Fprintln(w, view.Palette.Bad(strings.ToUpper(string(result.Status))), Name(result.TestID))
	if failure := result.Failure; failure != nil {
		for _, name := range failure.Cases {
			fmt.Fprintln(w, "  case:", Plain(name))
		}
		for _, line := range failure.Lines {
			fmt.Fprintln(w, "  |", Plain(line))
		}
		fmt.Fprintf(w, "  cause: %s%s\n", failure.Cause.Describe(), because(failure))
	}
	for _, try := range slices.Backward(result.Tries) {
		if try.Outcome.Failed() && try.Log != "" {
			fmt.Fprintf(w, "  log: %s (on %s)\n", Plain(filepath.Join(view.Results, try.Log)), Plain(try.Runner))
			break
		}
	}
	fmt.Fprintf(w, "  reproduce: %s\n\n", Reproduce(v.Pipeline, result.TestID, view.Flags...))
}

func because(failure *shards.Failure) string {
	if failure == nil || failure.Reason == "" {
		return ""
	}
	return ": " + Plain(failure.Reason)
}

// Remark is something about a test that does not block and must not go unseen.
type Remark struct {
	// Kind is flaky, skipped, quarantined or leak.
	Kind string
	// Detail continues the test's name.
	Detail string
}

// Remarks returns what there is to say of a result besides a failure that blocks.
func Remarks(result shards.Result) (remarks []Remark) {
	switch result.Status {
	case shards.StatusFlaky:
		remarks = append(remarks, Remark{"flaky", " passed after a failure" + because(result.Failure)})
	case shards.StatusSkipped:
		remarks = append(remarks, Remark{"skipped", ": every case skipped itself"})
	}
	if result.Quarantine != "" {
		remarks = append(remarks, Remark{"quarantined", fmt.Sprintf(": %s%s; in quarantine for: %s", result.Status, because(result.Failure), Plain(result.Quarantine))})
	}
	if i := slices.IndexFunc(result.Tries, func(t shards.Try) bool { return len(t.Leaks) > 0 }); i >= 0 {
		remarks = append(remarks, Remark{"leak", " left behind: " + Plain(strings.Join(result.Tries[i].Leaks, ", "))})
	}
	return remarks
}

// Tally counts a verdict's tests by status, as in "1 failed, 11 passed".
func Tally(v *shards.Verdict) string {
	var parts []string
	if len(v.Problems) > 0 {
		parts = append(parts, Count(len(v.Problems), "bad registration"))
	}
	for _, status := range []shards.Status{
		shards.StatusFailed, shards.StatusTimeout, shards.StatusNotRun, shards.StatusPassed, shards.StatusFlaky, shards.StatusSkipped,
	} {
		if n := len(v.With(status)); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(status), "_", " ")))
		}
	}
	switch {
	case v.Note != "":
		return Plain(v.Note)
	case len(parts) == 0:
		return "no tests"
	}
	return strings.Join(parts, ", ")
}

// Reproduce returns the shell line that runs one test as the pipeline does.
func Reproduce(pipeline string, id shards.TestID, flags ...string) string {
	args := slices.Concat([]string{"shardline"}, flags, []string{"local", "--pipeline", pipeline, "--suite", id.Suite, id.File})
	if pipeline == "" { // "run --suite" has none
		args = slices.Concat([]string{"shardline"}, flags, []string{"run", "--hw", id.Backend, "--suite", id.Suite, id.File})
	}
	return Plain(shellescape.QuoteCommand(args))
}
