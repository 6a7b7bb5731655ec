package triage

import (
	"slices"
	"strings"

	"github.com/shardline/shardline/shards"
)

// runnerFrame is a frame of unittest, pytest, pluggy or the probe, or of Python's way to start them.
var runnerFrame = newPattern(`^  File "(?:.*/(?:unittest|_?pytest|pluggy|shardline_probe)/.*|` +
	`.*/bin/pytest|.*/runpy\.py|<frozen runpy>|<shardline probe.*>)", line `)

// timeout explains a hang by an error before it, since a dead worker leaves the others waiting.
func (r *Reader) timeout(e Evidence) *shards.Failure {
	f := finding{rule: rule{cause: shards.CauseUnknown, kind: kindTimeout}}
	after := ""
	if root := r.rootOf(nil, nil); root != nil && root.role != symptom {
		after = " after " + root.message
		if root.inPool(e.NoDevices).cause == shards.CauseMachine && (root.kind != kindDownload || root.raised) {
			f.rule = root.rule
		}
	}
	f.message = "timed out" + after
	f.lines = lastLines(r.recent, tailLines)
	if stack := stackLines(e.Stack); len(stack) > 0 {
		f.lines = append(lastLines(r.recent, tailLines/2), stack...)
	}
	failure := r.failure(&f, nil)
	if e.HungCase != "" { // not in the signature: a slow file reaches its limit in any of its cases
		failure.Reason = plain("timed out in " + e.HungCase + after)
	}
	return failure
}

// stackLines returns each thread's heading and frames, without those that only run the test.
func stackLines(stack string) (lines []string) {
	for _, thread := range strings.Split(strings.TrimSpace(stack), "\n\n") {
		own := slices.DeleteFunc(strings.Split(thread, "\n"), runnerFrame.matches)
		if len(own) < 2 {
			continue
		}
		// The innermost frames say what it waits for, and the outermost ones lead to the test.
		const kept = (maxLines - tailLines/2 - 1) / 2
		if len(own) > 2*kept+1 {
			own = slices.Concat(own[:kept], []string{"  …"}, own[len(own)-kept:])
		}
		lines = append(lines, own...)
	}
	return lines
}
