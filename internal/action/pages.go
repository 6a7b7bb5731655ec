package action

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/output/format"
	"github.com/shardline/shardline/internal/output/markdown"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/shards"
)

// PlanSummary returns the blocks that show a plan: what the terminal shows, and then each shard's tests.
func PlanSummary(plan *shards.Plan) []string {
	var overview strings.Builder
	terminal.Plan(&overview, plan)
	lines := strings.Split(strings.TrimSpace(overview.String()), "\n")
	blocks := []string{markdown.Heading(lines[0]), markdown.Preformatted(lines[1:min(len(lines), 2*markdown.MaxRows)])}
	return append(blocks, ShardsSummary(plan.Shards)...)
}

// ShardsSummary returns a folded list of tests for each shard.
func ShardsSummary(all []shards.Shard) (blocks []string) {
	for _, shard := range all {
		var rows [][]any
		for _, test := range shard.Tests {
			rows = append(rows, []any{test.File, test.Suite, format.Duration(test.Estimate)})
		}
		title := fmt.Sprintf("%s: %s, about %s", shard.ID, format.Count(len(rows), "test"), format.Duration(shard.Estimate))
		blocks = append(blocks, markdown.Folded(title, markdown.Table([]any{"Test, in running order", "Suite", "Estimate"}, rows)))
	}
	return blocks
}

// VerdictSummary returns the blocks that show a verdict, with what failed first.
func VerdictSummary(v *shards.Verdict) []string {
	blocks := []string{markdown.Heading(Headline(v))}
	if v.Partial {
		blocks = append(blocks, markdown.Paragraph("Only some of the pipeline was asked for, so this is not its verdict."))
	}
	for _, objection := range v.Objections {
		blocks = append(blocks, markdown.Paragraph("Red: "+objection))
	}
	for _, problem := range v.Problems {
		blocks = append(blocks, markdown.Paragraph(problem.String()))
	}
	var remarks [][]any
	var notRun []shards.Result
	for _, result := range v.Tests {
		if result.Status.Failed() && result.Blocks() {
			blocks = append(blocks, markdown.Paragraph(fmt.Sprintf("❌ %s: %s in the shard %s", format.Name(result.TestID), result.Status, result.Shard))+
				markdown.Preformatted(slices.Concat(evidence(result.Failure), []string{"", format.Reproduce(v.Pipeline, result.TestID)})))
		} else if result.Status == shards.StatusNotRun && result.WhyNotRun == "" {
			notRun = append(notRun, result)
		}
		for _, remark := range format.Remarks(result) {
			remarks = append(remarks, []any{remark.Kind, format.Name(result.TestID) + remark.Detail})
		}
	}
	for _, group := range format.NotRunGroups(v) {
		blocks = append(blocks, foldedTests(group.String(), group.Tests))
	}
	blocks = append(blocks, foldedTests(format.Count(len(notRun), "test")+" did not run", notRun))
	if !v.Green() {
		blocks = append(blocks, markdown.Paragraph(`"Re-run failed jobs" runs only the tests that have no pass. Each file's output is in its shard's log, and in the artifacts.`))
	}
	return append(blocks, markdown.Table([]any{"Note", "Test"}, remarks), poolTable(v))
}

func foldedTests(title string, results []shards.Result) string {
	var rows [][]any
	for _, result := range results {
		rows = append(rows, []any{format.Name(result.TestID), result.Shard})
	}
	return markdown.Folded(title, markdown.Table([]any{"Test", "Shard"}, rows))
}

// VerdictAnnotation returns the message that a red verdict leaves on the run's page.
func VerdictAnnotation(v *shards.Verdict) string {
	lines := append([]string{Headline(v)}, v.Objections...)
	for _, group := range format.NotRunGroups(v) {
		lines = append(lines, group.String())
	}
	return strings.Join(lines, "\n")
}

// Headline returns a verdict in one line.
func Headline(v *shards.Verdict) string {
	if v.Green() {
		return "Green: " + format.Tally(v)
	}
	return "Red: " + format.Tally(v)
}

func poolTable(v *shards.Verdict) string {
	var rows [][]any
	for _, pool := range v.Pools {
		own := &shards.Verdict{Tests: v.Where(func(r shards.Result) bool { return r.Pool == pool.Name })}
		seconds := 0.0
		for _, result := range own.Tests {
			for _, try := range result.Tries {
				seconds += try.Seconds
			}
		}
		rows = append(rows, []any{pool.Name, format.Tally(own), format.Duration(seconds)})
	}
	return markdown.Table([]any{"Pool", "Tests", "Time in tests"}, rows)
}

// FaultSummary returns the blocks that show why a shard could not go on.
func FaultSummary(headline string, failure *shards.Failure) []string {
	return []string{markdown.Heading(headline), markdown.Preformatted(evidence(failure))}
}
