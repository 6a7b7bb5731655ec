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

// maxGreetings is how many pull requests without a failure get a comment from the first sweep. With more, watch has
// just been installed, and each gets its comment when a run of it next ends.
const maxGreetings = 20

// thread is a pull request, with what the sweep has seen of it.
type thread struct {
	// pull has only its number if the survey did not list it.
	pull github.PullRequest
	// runs are those of its head, and of its /rerun-test commands.
	runs     map[int64]github.Run
	commands keys
	// news is set if something has happened since the last ledger.
	news bool
}

// agenda returns every pull request that the ledger is to know, the most urgent first.
func (s *sweep) agenda(event github.Event) []*thread {
	threads := s.threads(event)
	own := func(t *thread) bool {
		return event.PullRequest != nil && event.PullRequest.Number == t.pull.Number || event.Run != nil && t.runs[event.Run.ID].ID != 0
	}
	var greetings []*thread
	for _, t := range threads {
		opened := !s.cold() && !s.last.Gates.holdAll(t.openGates(s.cfg))
		t.news = own(t) || opened || t.busy() != s.last.Busy[t.pull.Number] || !s.last.Seen.holdAll(t.settled(s.cfg))
		if s.cold() && t.news && !own(t) && len(t.commands) == 0 && !t.hasFailure() {
			greetings = append(greetings, t)
		}
	}
	for _, t := range greetings {
		t.news = len(greetings) <= maxGreetings
	}
	// Runs that have just ended give the brake its places back, and those that it held have waited longest.
	urgency := func(t *thread) int {
		switch {
		case own(t):
			return 0
		case s.last.Busy[t.pull.Number] != 0:
			return 1
		case s.last.Due[t.pull.Number] == heldBack:
			return 2
		}
		return 3
	}
	return slices.SortedFunc(maps.Values(threads), func(a, b *thread) int {
		return cmp.Or(urgency(a)-urgency(b), a.pull.Number-b.pull.Number)
	})
}

// threads sorts the survey's runs and comments by pull request.
func (s *sweep) threads(event github.Event) map[int]*thread {
	threads, byHead := map[int]*thread{}, map[string][]*thread{}
	of := func(number int) *thread {
		if threads[number] == nil {
			threads[number] = &thread{pull: github.PullRequest{Number: number}, runs: map[int64]github.Run{}}
		}
		return threads[number]
	}
	for _, pull := range s.pulls {
		t := of(pull.Number)
		t.pull, byHead[pull.HeadSHA] = pull, append(byHead[pull.HeadSHA], t)
	}
	for _, number := range s.last.awaited() {
		of(number)
	}
	if event.PullRequest != nil {
		of(event.PullRequest.Number)
	}
	for _, run := range s.runs {
		if request, asked := runstate.TestsRequestOf(run); asked && (threads[request.PullRequest] != nil || run.Status != github.Completed) {
			of(request.PullRequest).runs[run.ID] = run
		}
		for _, t := range byHead[run.HeadSHA] {
			if runstate.Belongs(run, t.pull) {
				t.runs[run.ID] = run
			}
		}
	}
	for _, comment := range s.comments {
		if stage := s.commands.Progress(comment); stage != "" && (threads[comment.Issue] != nil || s.commands.Wrote(comment)) {
			of(comment.Issue).commands.add(keyOf(comment.ID, stage))
		}
	}
	return threads
}

func (t *thread) hasFailure() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t.runs)), github.Run.Unsuccessful)
}

// running reports whether the survey saw that attempt under way, and still wanted.
func (t *thread) running(id int64, attempt int) bool {
	run, seen := t.runs[id]
	return seen && t.pull.Open && run.Attempt == attempt && run.Status != github.Completed
}

func attemptKey(run github.Run) key { return keyOf(run.ID, run.Attempt, run.Conclusion) }

// settled returns the keys of the commands, and of the attempts that have ended with something to show.
func (t *thread) settled(cfg *config.Config) keys {
	settled := slices.Clone(t.commands)
	for _, id := range slices.Sorted(maps.Keys(t.runs)) {
		if run := t.runs[id]; run.Status == github.Completed && run.Conclusion != github.Skipped && runstate.Shown(cfg, run) {
			settled = append(settled, attemptKey(run))
		}
	}
	return settled
}

// busy sums up the attempts that have not ended, and is 0 without any. It changes when one ends, however old its run.
func (t *thread) busy() (sum uint32) {
	for _, run := range t.runs {
		if k := attemptKey(run); run.Status != github.Completed && !workflows.IsWake(run.Path) {
			sum += binary.BigEndian.Uint32(k[:])
		}
	}
	return sum
}

// openGates returns a key for the pipelines that the labels and the draft state let through, if there are any.
func (t *thread) openGates(cfg *config.Config) keys {
	open := slices.DeleteFunc(cfg.PipelineNames(), func(name string) bool {
		return !slices.Contains(cfg.Pipelines[name].Events, "pull_request") || !gate.Decide(gate.RulesOf(cfg, name), gate.Facts{Pull: t.pull}).Open()
	})
	if len(open) == 0 {
		return nil
	}
	return keys{keyOf(t.pull.Number, t.pull.HeadSHA, open)}
}

// enter writes into a ledger what has been seen of the pull request.
func (t *thread) enter(cfg *config.Config, l *ledger) {
	l.Seen.add(t.settled(cfg)...)
	l.Gates.add(t.openGates(cfg)...)
	if busy := t.busy(); busy != 0 {
		l.Busy[t.pull.Number] = busy
	}
}
