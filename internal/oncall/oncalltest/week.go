// Package oncalltest generates a week of a busy repository in the stand-in GitHub, with troubles planted in it.
package oncalltest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/shardline/shardline/internal/ci/history"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// The shape of the week. Its last run starts two hours before the present.
const (
	Runs     = 1000
	Period   = "170h"
	LastDay  = "26h"
	interval = 7 * 24 * time.Hour / Runs
	// earlierRuns come before the week, and take a search for it past GitHub's cap.
	earlierRuns = 60
)

// What is planted.
const (
	SickRunner = "h100-x1-03"
	SickReason = "CUDA error: uncorrectable ECC error encountered"
	// Two commits, of which neither has a run of its own, break BrokenTest for good. FixedTest was broken for a while.
	BrokenTest = "test/scheduler/test_chunked_prefill.py"
	FixedTest  = "test/lora/test_eviction.py"
	// These flake. A fourth test fails and passes too, by the fault of its machine.
	OftenFlaky  = "test/serving/test_streaming.py"
	CostlyFlaky = "test/parallel/test_expert_balance.py"
	SeldomFlaky = "test/npu/test_graph_capture.py"
	unluckyTest = "test/models/test_download.py"
)

const configuration = `
tests: {include: ["test/**/*.py"]}
pools: {all: {backend: cuda, suites: ["*"], runs-on: [h100-x1]}}
pipelines: {pr: {suites: ["*"]}}
`

// Week is the repository, and the right answers about it.
type Week struct {
	*githubtest.Server
	Jobs int
	// Waits holds, by runner label, the seconds that each job waited or has waited so far.
	Waits map[string][]float64
	// Faults and Taken count jobs by runner.
	Faults, Taken map[string]int
	// Flakes counts the runs in which a test flaked, and Tested those that reached it.
	Flakes, Tested map[string]int
	FlakeMinutes   map[string]float64

	LastGood, FirstBad string
	Suspects           []int
	// Blocked fails as the default branch does, and Outdated as it did.
	Blocked, Outdated int

	random  *rand.Rand
	turn    map[string]int // a pool's runners take jobs in turn
	plan    *shards.Plan
	pulls   []github.PullRequest
	history *shards.History
}

// NewWeek generates the same week at every call.
func NewWeek(t githubtest.T) *Week { return NewWeeks(t, 1) }

// NewWeeks repeats the week, for benchmarks. Only of one week are the answers right.
func NewWeeks(t githubtest.T, weeks int) *Week {
	w := &Week{
		Server: githubtest.New(t), random: rand.New(rand.NewPCG(1, 2)), plan: plan(), turn: map[string]int{}, Waits: map[string][]float64{},
		Faults: map[string]int{}, Taken: map[string]int{}, Flakes: map[string]int{}, Tested: map[string]int{}, FlakeMinutes: map[string]float64{},
	}
	now := w.Now()
	at := func(i int) time.Time {
		return now.Add(-2*time.Hour - time.Duration(weeks*Runs-1-i)*interval).Truncate(time.Second)
	}
	w.SetNow(at(-earlierRuns))
	w.Commit(githubtest.DefaultBranch, "Configure CI", githubtest.Files{config.DefaultPath: configuration})
	for i := range 120 {
		w.pulls = append(w.pulls, w.open(fmt.Sprintf("Tune kernel %d", i), i%2 == 0))
	}
	for i := -earlierRuns; i < weeks*Runs; i++ {
		w.SetNow(at(i))
		w.step(i % Runs)
	}
	w.SetNow(now)
	w.wait("a3-x4", 4*time.Hour, 95*time.Minute, 20*time.Minute)
	w.wait("h100-x2", 12*time.Minute, 3*time.Minute)
	return w
}

func plan() *shards.Plan {
	p := &shards.Plan{Version: shards.PlanVersion, Pipeline: "pr", Pools: shards.Pools{
		{Name: "cpu", Backend: "cpu", RunsOn: []string{"cpu-large"}, MaxRunners: 3},
		{Name: "1-gpu", Backend: "cuda", RunsOn: []string{"h100-x1"}, Devices: 1, MaxRunners: 14},
		{Name: "2-gpu", Backend: "cuda", RunsOn: []string{"h100-x2"}, Devices: 2, MaxRunners: 7},
		{Name: "8-gpu", Backend: "cuda", RunsOn: []string{"h200-x8"}, Devices: 8, MaxRunners: 3},
		{Name: "4-npu", Backend: "npu", RunsOn: []string{"a3-x4"}, Devices: 4, MaxRunners: 5},
	}}
	planted := map[string]string{
		"cpu-1": BrokenTest, "1-gpu-1": FixedTest, "1-gpu-2": OftenFlaky, "1-gpu-5": unluckyTest, "8-gpu-1": CostlyFlaky, "4-npu-1": SeldomFlaky,
	}
	for _, pool := range p.Pools {
		for n := 1; n <= pool.MaxRunners; n++ {
			shard := shards.Shard{ID: fmt.Sprintf("%s-%d", pool.Name, n), Wave: min(n, 2), Pool: pool.Name, RunsOn: pool.RunsOn}
			file, found := planted[shard.ID]
			if !found {
				file = fmt.Sprintf("test/%s/test_%d.py", pool.Name, n)
			}
			shard.Tests = []shards.PlannedTest{{TestID: shards.TestID{File: file, Backend: pool.Backend, Suite: "pr-" + pool.Name}}}
			p.Shards = append(p.Shards, shard)
		}
	}
	return p
}

func (w *Week) open(title string, fork bool) github.PullRequest {
	return w.AddPull(github.PullRequest{Title: title, Fork: fork}, githubtest.Files{"src/" + title: ""})
}

// step adds the week's run number i.
func (w *Week) step(i int) {
	const chunks, eviction = "TypeError: schedule() got an unexpected keyword argument 'chunk_size'", "KeyError: 'adapter-3'"
	s := scenario{errors: map[string]string{}, flaky: map[string]bool{
		OftenFlaky: w.random.IntN(8) == 0, CostlyFlaky: w.random.IntN(16) == 0, SeldomFlaky: w.random.IntN(30) == 0, unluckyTest: i%9 == 0,
	}}
	switch {
	case i < 0:
		w.AddRun(github.Run{Path: "lint.yml"}, githubtest.Job("lint", github.Success))
	case i%10 == 0:
		if i >= 780 && i < 830 {
			s.errors[FixedTest] = eviction
		} else if i >= 950 {
			s.errors[BrokenTest] = chunks
		}
		w.push(i, s)
	case i == 801:
		s.errors[FixedTest] = eviction
		w.Outdated = w.propose("Cache tokenizer lookups", s)
	case i == 961:
		s.errors[BrokenTest] = chunks
		w.Blocked = w.propose("Overlap sampling with the next batch", s)
	case i == 962, i == 841: // the same test with another error, and the same error after the mend
		s.errors[BrokenTest], s.errors[FixedTest] = "AssertionError: 3 != 4", eviction
		w.propose(fmt.Sprint("Rework batch ", i), s)
	default:
		pull := w.pulls[i%len(w.pulls)]
		w.Push(pull.Number, githubtest.Files{"src/step": fmt.Sprint(i)})
		run := githubtest.PullRun(w.Pull(pull.Number))
		if i%20 == 7 {
			s.errors["test/2-gpu/test_3.py"] = "AssertionError: accuracy 0.71 is below 0.80"
		}
		s.gated, s.superseded, s.losesRunner = i%10 == 3, slices.Contains([]int{5, 11, 17}, i%20), i%50 == 49
		w.run(run, s)
	}
}

func (w *Week) propose(title string, s scenario) int {
	pull := w.open(title, true)
	w.run(githubtest.PullRun(pull), s)
	return pull.Number
}

func (w *Week) push(i int, s scenario) {
	titles := []string{fmt.Sprint("Improve step ", i)}
	if i == 950 {
		titles, w.LastGood = []string{"Rename chunk_size to max_chunk", "Chunk long prompts in the scheduler"}, w.Tip(githubtest.DefaultBranch)
	}
	for _, title := range titles {
		number := w.open(title, false).Number
		if commit := w.Merge(number); i == 950 {
			w.Suspects, w.FirstBad = append(w.Suspects, number), commit
		}
	}
	run, verdict := w.run(github.Run{Title: titles[0], HeadSHA: w.Tip(githubtest.DefaultBranch)}, s)
	w.history = w.history.Fold(shards.PastRun{ID: run.ID, Attempt: 1, Time: w.Now()}, verdict)
	w.Upload(run.ID, workflows.HistoryArtifact, githubtest.Files{history.FileName: JSON(w.history)})
}

// wait adds a run for each job that is still waiting.
func (w *Week) wait(label string, waits ...time.Duration) {
	for _, wait := range waits {
		w.AddRun(github.Run{Path: "nightly.yml", CreatedAt: w.Now().Add(-wait)}, github.Job{Name: "accuracy", RunsOn: []string{label}})
		w.Waits[label] = append(w.Waits[label], wait.Seconds())
	}
}

// JSON returns a value as the text of an artifact's file.
func JSON(value any) string {
	text, _ := json.Marshal(value) // it is given plain values
	return string(text)
}
