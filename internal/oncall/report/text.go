package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/terminal"
)

// table is an answer in cells of plain text, for a terminal or for Markdown.
type table struct {
	header []string
	rows   [][]string
	// empty stands in for a table with no rows.
	empty string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t table) write(w io.Writer) {
	if len(t.rows) == 0 {
		fmt.Fprintln(w, t.empty)
		return
	}
	out := terminal.NewTable(w, plain(t.header)...)
	for _, row := range t.rows {
		out.AppendRow(plain(row))
	}
	out.Render()
}

func plain(cells []string) (row []any) {
	for _, cell := range cells {
		row = append(row, format.Plain(cell))
	}
	return row
}

func queueTable(s *oncall.Snapshot) table {
	t := table{header: []string{"Runs on", "Waiting", "Longest", "Running", "Jobs", "Median wait", "95th percentile"}, empty: "No job waits, and none was taken " + period(s) + "."}
	for _, q := range s.Queues() {
		t.add(labels(q.RunsOn), strconv.Itoa(q.Waiting), longest(q), strconv.Itoa(q.Running), number(q.Jobs), wait(q.MedianWait), wait(q.P95Wait))
	}
	return t
}

func flakeTable(s *oncall.Snapshot) table {
	t := table{header: []string{"Test", "Suite", "Pipeline", "Rate", "Commits", "Device-minutes", "Latest error"}, empty: noFlakes(s)}
	for _, f := range s.Flakes() {
		t.add(f.File, f.Suite, f.Pipeline, percent(f.Rate), fmt.Sprintf("%d of %d", f.Flakes, f.Commits), minutes(f.DeviceMinutes), clip(f.Reason))
	}
	return t
}

func runnerTable(s *oncall.Snapshot) table {
	t := table{header: []string{"Runner", "Runs on", "State", "Faults", "Rate", "Rest of pool", "Latest fault"}, empty: noFaults(s)}
	for _, r := range s.Runners() {
		state := "ok"
		if r.Sick {
			state = "SICK"
		}
		t.add(r.Name, labels(r.RunsOn), state, fmt.Sprintf("%d of %d", r.Faults, r.Jobs), percent(r.Rate), poolRate(r), clip(r.Fault))
	}
	return t
}

func usageTable(s *oncall.Snapshot) table {
	t := table{header: []string{"Runs on", "Device-minutes", "Failed", "Machine faults", "Cancelled"}, empty: noUsage}
	for _, u := range s.Usage() {
		t.add(labels(u.RunsOn), minutes(u.Total), minutes(u.By[oncall.OnFailures]), minutes(u.By[oncall.OnFaults]), minutes(u.By[oncall.OnCancelled]))
	}
	return t
}

// Queues writes the waits for runners, for a terminal.
func Queues(w io.Writer, s *oncall.Snapshot) { queueTable(s).write(w) }

// Flakes writes the flaky tests, for a terminal.
func Flakes(w io.Writer, s *oncall.Snapshot) { flakeTable(s).write(w) }

// Runners writes the machines that had faults, for a terminal.
func Runners(w io.Writer, s *oncall.Snapshot) { runnerTable(s).write(w) }

// Broken writes the default branch's failures and whom they concern, for a terminal.
func Broken(w io.Writer, s *oncall.Snapshot) {
	all := s.Broken()
	if len(all) == 0 {
		fmt.Fprintln(w, noBreakage(s))
	}
	for i, b := range all {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "BROKEN %s\n  error:      %s\n", format.Name(b.TestID), format.Plain(b.Reason))
		fmt.Fprintf(w, "  pipeline:   %s\n", format.Plain(b.Pipeline))
		fmt.Fprintf(w, "  since:      %s, %s in a row\n", moment(b.Since), format.Count(b.Failures, "failure"))
		fmt.Fprintf(w, "  last good:  %s\n  first bad:  %s\n", cmp.Or(short(b.LastGood), "none in the history"), short(b.FirstBad))
		for _, suspect := range b.Suspects {
			fmt.Fprintf(w, "  suspect:    %s %s%s\n", short(suspect.Commit), format.Plain(suspect.Subject), by(suspect.Author))
		}
		for _, pull := range b.Blocked {
			fmt.Fprintf(w, "  blocks:     #%d %s%s\n", pull.Number, format.Plain(pull.Title), by(pull.Author))
		}
	}
	if outdated := s.Outdated(); len(outdated) > 0 {
		fmt.Fprintln(w, "\nRed from a breakage that is mended. A rerun cannot help; the author must update the branch:")
		t := table{header: []string{"Pull request", "Author", "Test", "Mended by"}}
		for _, pull := range outdated {
			t.add(fmt.Sprintf("#%d %s", pull.Number, clip(pull.Title)), pull.Author, pull.Test.File, short(pull.FixedBy))
		}
		t.write(w)
	}
}

// Coverage writes which backends test what, for a terminal. With a backend, a column counts the files that it lacks.
func Coverage(w io.Writer, c oncall.Coverage, backend string) {
	files := table{header: append([]string{"Directory", "Files"}, c.Backends...)}
	if backend != "" {
		files.header = append(files.header, backend+" lacks")
	}
	for _, dir := range append(c.Directories, c.Total) {
		row := []string{cmp.Or(dir.Path, "all"), strconv.Itoa(dir.Files)}
		for _, name := range c.Backends {
			row = append(row, count(dir.Enabled[name]))
		}
		if backend != "" {
			row = append(row, count(dir.Files-dir.Enabled[backend]))
		}
		files.add(row...)
	}
	disabled := table{header: []string{"Disabled test", "Backend", "Reason"}, empty: "No test is disabled."}
	for _, test := range c.Disabled {
		disabled.add(test.File, test.Backend, cmp.Or(clip(test.Reason), "no reason given"))
	}
	idle := table{header: []string{"Suite that nothing runs", "Backend", "Tests"}, empty: "Every enabled test is run."}
	for _, suite := range c.Idle {
		idle.add(suite.Suite, suite.Backend, strconv.Itoa(suite.Tests))
	}
	files.write(w)
	for _, t := range []table{disabled, idle} {
		fmt.Fprintln(w)
		t.write(w)
	}
}

func count(n int) string {
	if n == 0 {
		return "-"
	}
	return strconv.Itoa(n)
}

func by(author string) string {
	if author == "" {
		return ""
	}
	return ", by " + format.Plain(author)
}

func labels(runsOn []string) string { return cmp.Or(strings.Join(runsOn, ", "), "(no labels)") }
