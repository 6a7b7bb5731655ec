package watch

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/shardline/shardline/internal/ci/gate"
	"github.com/shardline/shardline/internal/ci/runstate"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// maxInitialComments is how many pull requests without a failure get a comment from the first sweep. With more, watch
// has just been installed, and each gets its comment when a run of it next ends.
const maxInitialComments = 20

// pullState is a pull request, with what the sweep has seen of it.
type pullState struct {
	// pull has only its number if the snapshot did not list it.
	pull github.PullRequest
	// runs are those of its head, and of its /rerun-test commands.
	runs     map[int64]github.Run
	commands keys
	// changed is set if something has happened since the last checkpoint.
	changed bool
}

// pullsByPriority returns every pull request that the checkpoint is to know, the most urgent first.
func (s *sweep) pullsByPriority(event github.Event) []*pullState {
	pulls := s.groupByPull(event)
	ofEvent := func(p *pullState) bool {
		return event.PullRequest != nil && event.PullRequest.Number == p.pull.Number ||
			event.Run != nil && p.runs[event.Run.ID].ID != 0
	}
	var initialComments []*pullState
	for _, p := range pulls {
		gateOpened := !s.isFirst() && !s.last.Gates.hasAll(p.openGates(s.cfg))
		p.changed = ofEvent(p) || gateOpened || p.busy() != s.last.Busy[p.pull.Number] ||
			!s.last.Seen.hasAll(p.finishedKeys(s.cfg))
		if s.isFirst() && p.changed && !ofEvent(p) && len(p.commands) == 0 && !p.hasFailure() {
			initialComments = append(initialComments, p)
		}
	}
	for _, p := range initialComments {
		p.changed = len(initialComments) <= maxInitialComments
	}
	// The first search lists no old green runs. With so few pull requests, it is cheap to ask for theirs.
	if s.isFirst() && s.searchedLists && len(pulls) <= maxInitialComments {
		for _, p := range pulls {
			p.changed = p.changed || len(p.runs) == 0
		}
	}
	// Runs that have just ended make room in the limiter, and those that it held have waited longest.
	priority := func(p *pullState) int {
		switch {
		case ofEvent(p):
			return 0
		case s.last.Busy[p.pull.Number] != 0:
			return 1
		case s.last.waitsFor(p.pull.Number, limiterHasRoom):
			return 2
		}
		return 3
	}
	return slices.SortedFunc(maps.Values(pulls), func(a, b *pullState) int {
		return cmp.Or(priority(a)-priority(b), a.pull.Number-b.pull.Number)
	})
}

// groupByPull sorts the snapshot's runs and comments by pull request.
func (s *sweep) groupByPull(event github.Event) map[int]*pullState {
	pulls := map[int]*pullState{}
	getOrAdd := func(number int) *pullState {
		if pulls[number] == nil {
			pulls[number] = &pullState{pull: github.PullRequest{Number: number}, runs: map[int64]github.Run{}}
		}
		return pulls[number]
	}
	byHead := map[string][]*pullState{}
	for _, pull := range s.pulls {
		p := getOrAdd(pull.Number)
		p.pull = pull
		byHead[pull.HeadSHA] = append(byHead[pull.HeadSHA], p)
	}
	for _, number := range s.last.awaited() {
		getOrAdd(number)
	}
	if event.PullRequest != nil {
		getOrAdd(event.PullRequest.Number)
	}
	for _, run := range s.runs {
		request, asked := runstate.TestsRequestOf(run)
		if asked && (pulls[request.PullRequest] != nil || run.Status != github.Completed) {
			getOrAdd(request.PullRequest).runs[run.ID] = run
		}
		for _, p := range byHead[run.HeadSHA] {
			if runstate.Belongs(run, p.pull) {
				p.runs[run.ID] = run
			}
		}
	}
	for _, comment := range s.comments {
		progress := s.commands.Progress(comment)
		if progress != "" && (pulls[comment.Issue] != nil || s.commands.Wrote(comment)) {
			getOrAdd(comment.Issue).commands.add(keyOf(comment.ID, progress))
		}
	}
	return pulls
}

func (p *pullState) hasFailure() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.runs)), github.Run.Unsuccessful)
}

// running reports whether the snapshot saw that attempt under way, and still wanted.
func (p *pullState) running(id int64, attempt int) bool {
	run, seen := p.runs[id]
	return seen && p.pull.Open && run.Attempt == attempt && run.Status != github.Completed
}

func attemptKey(run github.Run) key { return keyOf(run.ID, run.Attempt, run.Conclusion) }

// finishedKeys returns the keys of the commands, and of the attempts that have ended with something to show.
func (p *pullState) finishedKeys(cfg *config.Config) keys {
	finished := slices.Clone(p.commands)
	for _, id := range slices.Sorted(maps.Keys(p.runs)) {
		run := p.runs[id]
		if run.Status == github.Completed && run.Conclusion != github.Skipped && runstate.Shown(cfg, run) {
			finished = append(finished, attemptKey(run))
		}
	}
	return finished
}

// busy sums up the attempts that have not ended, and is 0 without any. It changes when one ends, however old its run.
func (p *pullState) busy() (sum uint32) {
	for _, run := range p.runs {
		k := attemptKey(run)
		if run.Status != github.Completed && !workflows.IsWake(run.Path) {
			sum += binary.BigEndian.Uint32(k[:])
		}
	}
	return sum
}

// openGates returns a key for the pipelines that the labels and the draft state let through, if there are any.
func (p *pullState) openGates(cfg *config.Config) keys {
	open := slices.DeleteFunc(cfg.PipelineNames(), func(name string) bool {
		return !slices.Contains(cfg.Pipelines[name].Events, "pull_request") ||
			!gate.Decide(gate.RulesOf(cfg, name), p.pull).Open()
	})
	if len(open) == 0 {
		return nil
	}
	return keys{keyOf(p.pull.Number, p.pull.HeadSHA, open)}
}

// saveIn writes into a checkpoint what has been seen of the pull request.
func (p *pullState) saveIn(c *checkpoint, cfg *config.Config) {
	c.Seen.add(p.finishedKeys(cfg)...)
	c.Gates.add(p.openGates(cfg)...)
	if busy := p.busy(); busy != 0 {
		c.Busy[p.pull.Number] = busy
	}
}
