package main

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/shardline/shardline/bench/sim"
)

// The picture's measures, in pixels.
const (
	width, left, right = 920, 110, 24
	rowHeight, barSize = 13, 10
)

// The picture has a background of its own, since a page's theme need not be the system's.
const style = `<style>
svg { --paper: #fff; --ink: #1f2328; --faint: #d8dee4; --setup: #e8a33d; --test: #2f6fd0; --green: #1a7f37 }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --faint: #30363d; --setup: #d29922; --test: #4c8fea; --green: #3fb950 } }
text { font: 11px system-ui, sans-serif; fill: var(--ink) } .title { font-size: 14px; font-weight: 600 }
.paper { fill: var(--paper) } .wait { fill: var(--faint) } .setup { fill: var(--setup) } .test { fill: var(--test) }
.barrier { stroke: var(--ink); stroke-dasharray: 3 3 } .green { stroke: var(--green); stroke-width: 2 }
.axis { stroke: var(--faint) }
</style>`

// timelines draws a run of each policy on one time axis, with a row for each runner.
func timelines(w sim.Workload, random *rand.Rand) ([]byte, error) {
	planned, err := w.Planned()
	if err != nil {
		return nil, err
	}
	theirs, ours := typicalRun(w.Baseline(), random), typicalRun(planned, random)
	c := &canvas{seconds: max(theirs.Green(), ours.Green()), y: 8}
	c.timeline("SGLang's policy", theirs)
	c.timeline("shardline", ours)
	c.axis()
	c.legend()
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" role="img">
<title>A simulated run under SGLang's policy and under shardline</title>
%s
<rect class="paper" width="100%%" height="100%%" rx="6"/>
%s</svg>
`, width, c.y, style, c.Bytes()), nil
}

// typicalRun returns the run with the median time to green.
func typicalRun(p sim.Pipeline, random *rand.Rand) sim.Trace {
	runs := make([]sim.Trace, 201)
	for i := range runs {
		runs[i] = p.Play(meanWait, random)
	}
	slices.SortFunc(runs, func(a, b sim.Trace) int { return cmp.Compare(a.Green(), b.Green()) })
	return runs[len(runs)/2]
}

type canvas struct {
	bytes.Buffer
	seconds float64 // that the axis spans
	y       int     // where the next thing goes
}

func (c *canvas) x(moment float64) float64 {
	return left + moment/c.seconds*(width-left-right)
}

func (c *canvas) text(x float64, y int, attributes, text string) {
	fmt.Fprintf(c, "<text x=\"%.0f\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(text))
}

func (c *canvas) bar(class string, from, to float64, y int) {
	fmt.Fprintf(c, "<rect class=%q x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>\n",
		class, from, y, to-from, barSize)
}

func (c *canvas) verticalLine(class string, moment float64, top, bottom int) {
	fmt.Fprintf(c, "<path class=%q d=\"M%.1f %dV%d\"/>\n", class, c.x(moment), top, bottom)
}

func (c *canvas) timeline(name string, trace sim.Trace) {
	c.y += 28
	c.text(left, c.y-10, `class="title"`, fmt.Sprintf("%s: green after %.0f minutes", name, trace.Green()/60))
	top, barriers := c.y, map[int]float64{}
	spans := slices.SortedStableFunc(slices.Values(trace), func(a, b sim.Span) int {
		return cmp.Or(a.Pool.Devices-b.Pool.Devices, cmp.Compare(a.Pool.Name, b.Pool.Name), a.Runner-b.Runner)
	})
	c.y -= rowHeight
	for i, span := range spans {
		newPool := i == 0 || spans[i-1].Pool.Name != span.Pool.Name
		if newPool || spans[i-1].Runner != span.Runner {
			c.y += rowHeight
		}
		if newPool {
			c.text(left-8, c.y+barSize-1, `text-anchor="end"`, span.Pool.Name)
		}
		ready := span.Start + span.Pool.Setup
		c.bar("wait", c.x(span.Queued), c.x(span.Start), c.y)
		c.bar("setup", c.x(span.Start), c.x(ready), c.y)
		c.bar("test", c.x(ready), c.x(span.End), c.y)
		barriers[span.Stage] = max(barriers[span.Stage], span.End)
	}
	c.y += rowHeight
	for stage := range trace[len(trace)-1].Stage {
		c.verticalLine("barrier", barriers[stage], top-3, c.y)
	}
	c.verticalLine("green", trace.Green(), top-3, c.y)
	c.y += 10
}

func (c *canvas) axis() {
	step := 10 * math.Ceil(c.seconds/60/110)
	for minute := 0.0; minute*60 <= c.seconds; minute += step {
		c.verticalLine("axis", minute*60, c.y-6, c.y)
		c.text(c.x(minute*60), c.y+12, `text-anchor="middle"`, fmt.Sprint(minute))
	}
	c.text(left-16, c.y+12, `text-anchor="end"`, "minutes")
	c.y += 26
}

func (c *canvas) legend() {
	x := float64(left)
	for _, entry := range [][2]string{{"wait", "waiting for a runner"}, {"setup", "set-up"}, {"test", "tests"}} {
		c.bar(entry[0], x, x+14, c.y)
		c.text(x+20, c.y+barSize-1, "", entry[1])
		x += float64(44 + 6*len(entry[1]))
	}
	c.text(width-right, c.y+barSize-1, `text-anchor="end"`, "Simulated. One row per runner; dashed lines are barriers.")
	c.y += 24
}
