package watch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/gate"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// This file plays GitHub's part in a pipeline's workflow, and the machines'. All decisions are the real code's.

func pipelineWorkflow() githubtest.Workflow {
	const plan, one, two, leftovers, recovery = workflows.PlanJob, "wave 1", "wave 2", workflows.LeftoversJob, "recovery"
	return githubtest.Workflow{File: prFile, Always: []string{verdictJob}, Needs: map[string][]string{
		one: {plan}, two: {plan, one}, leftovers: {one, two}, recovery: {leftovers}, verdictJob: {plan, one, two, leftovers, recovery},
	}}
}

// modelRun is a run, with the truth about it that the code under test must work out for itself.
type modelRun struct {
	*history
	id     int64
	pull   int
	commit string
	broken string // the file that fails on this commit

	plan     *shards.Plan
	uploaded []shards.Entry
	passed   map[shards.TestID]bool
	attempts map[int]*truth
}

// truth is what really happened in an attempt.
type truth struct {
	fleet, code, cancelled, gated, judged bool
	// suspect is set if a test was left with a failure that a cancel kept from being tried again.
	suspect bool
}

func (t truth) lost() bool { return t.fleet && !t.code && !t.cancelled }

func (m *modelRun) truth() *truth {
	attempt := m.Run(m.id).Attempt
	if m.attempts[attempt] == nil {
		m.attempts[attempt] = &truth{}
	}
	return m.attempts[attempt]
}

func (m *modelRun) jobs(prefix string, fits func(github.Job) bool) []github.Job {
	return slices.DeleteFunc(m.Jobs(m.id), func(job github.Job) bool { return !strings.HasPrefix(job.Name, prefix) || !fits(job) })
}

func waiting(job github.Job) bool { return job.Status != github.Completed }

func unsuccessful(job github.Job) bool {
	return job.Conclusion == github.Failure || job.Conclusion == github.Cancelled
}

// step runs the next stage of the workflow.
func (m *modelRun) step() {
	m.Advance(time.Duration(1+m.random.IntN(400)) * time.Second)
	for _, stage := range []string{workflows.PlanJob, "wave 1", "wave 2", workflows.LeftoversJob, "recovery"} {
		jobs := m.jobs(stage, waiting)
		switch {
		case len(jobs) == 0:
			continue
		case len(m.jobs("", unsuccessful)) > 0:
			for _, job := range jobs {
				m.FinishJob(m.id, job.Name, github.Skipped)
			}
			continue
		case stage == workflows.PlanJob:
			m.planJob()
		case stage == workflows.LeftoversJob:
			m.leftoversJob()
		default:
			m.wave(jobs, stage != "recovery")
		}
		return
	}
	m.verdictJob()
}

func (m *modelRun) planJob() {
	if !gate.Decide(gate.RulesOf(m.cfg, "pr"), gate.Facts{Pull: m.Pull(m.pull)}).Open() {
		m.truth().gated = m.reach("closed gate")
		m.closeGate(m.id, github.Failure)
		return
	}
	request := shards.Request{Pools: m.cfg.Fleet(), Pipeline: shards.Pipeline{Name: "pr", Suites: shards.Globs{"*"}, First: shards.Globs{"a"}}, Commit: m.commit}
	for i := range files {
		id := shards.TestID{File: fileName(i), Backend: []string{"npu", "cuda"}[i%2], Suite: []string{"a", "b", "b"}[i%3]}
		request.Tests = append(request.Tests, shards.Test{TestID: id, EstTime: float64(10 + m.random.IntN(3000))})
	}
	var err error
	if m.plan, err = shards.NewPlan(request); err != nil {
		panic(err)
	}
	m.FinishJob(m.id, workflows.PlanJob, github.Success)
	m.expand(m.plan.Shards, workflows.LeftoversJob, verdictJob)
}

func (m *modelRun) leftoversJob() {
	m.plan = m.plan.WithRecovery(m.journal())
	m.FinishJob(m.id, workflows.LeftoversJob, github.Success)
	m.expand(m.plan.Recovery, verdictJob)
}

func (m *modelRun) expand(matrix []shards.Shard, later ...string) {
	m.DropWaitingJobs(m.id)
	for _, shard := range matrix {
		m.AddJob(m.id, githubtest.Job(workflows.ShardJob(shard.Wave, shard.ID), ""))
	}
	for _, name := range later {
		m.AddJob(m.id, githubtest.Job(name, ""))
	}
}

func (m *modelRun) journal() *shards.Journal {
	journal := shards.NewJournal(m.plan)
	for _, entry := range m.uploaded {
		journal.Add(entry)
	}
	return journal
}

func (m *modelRun) wave(jobs []github.Job, failFast bool) {
	m.random.Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
	personCancels := false
	for _, job := range jobs {
		switch personCancels = personCancels || m.chance(0.025); {
		case personCancels:
			m.shardJob(job, m.random.IntN(3))
		case failFast && len(m.jobs("", unsuccessful)) > 0:
			m.reach("collateral cancel")
			m.shardJob(job, m.random.IntN(3))
			m.FinishJob(m.id, job.Name, github.Cancelled)
		case m.chance(0.03 * m.sickness):
			m.truth().fleet = m.reach("job never picked up")
			m.FinishJob(m.id, job.Name, github.Cancelled, githubtest.NotAcquired)
		default:
			m.shardJob(job, -1)
		}
	}
	if personCancels {
		m.truth().cancelled = m.reach("person's cancel")
		m.Cancel(m.id, "maintainer")
	}
}

// shardJob runs a shard. With a limit, it is stopped after that many tries, and the caller ends the job.
func (m *modelRun) shardJob(job github.Job, limit int) {
	_, id, _ := workflows.ShardOf(job.Name)
	shard, _ := m.plan.Shard(id)
	lost := limit < 0 && m.chance(0.06*m.sickness)
	machine := &machine{run: m, tries: limit, sickAfter: -1}
	if lost {
		machine.tries = m.random.IntN(3)
	} else if m.chance(0.12 * m.sickness) {
		machine.sickAfter = m.random.IntN(3)
	}
	var written []shards.Entry
	s := &runner.Shard{
		Shard: shard, Journal: m.journal(), Machine: machine, Observer: machine, Attempt: job.Attempt, Runner: "runner-" + id,
		Store:   func(entry shards.Entry) error { written = append(written, entry); return nil },
		Retries: func(shards.PlannedTest) int { return 1 },
		Now:     func() time.Time { m.Advance(time.Second); return m.Now() },
	}
	if m.bug == forgetsJournals {
		s.Journal = shards.NewJournal(m.plan)
	}
	m.StartJob(m.id, job.Name, s.Runner)
	var err error
	if len(s.Pending()) > 0 && limit < 0 && !lost && m.chance(0.04*m.sickness) {
		m.reach("sick in set-up")
		err = s.HandBack(s.Tests, &shards.Failure{Cause: shards.CauseMachine, Reason: "no space left on device"})
	} else {
		err = s.Run(m.t.Context())
	}
	_, handedBack := errors.AsType[*runner.HandedBackError](err)
	switch killed := limit >= 0 && m.chance(0.25); {
	case lost:
		m.truth().fleet = m.reach("lost runner")
		m.FinishJob(m.id, job.Name, github.Failure, githubtest.RunnerLost)
		return
	case killed:
		m.reach("kill before the upload")
		return
	}
	m.uploaded = append(m.uploaded, written...)
	switch {
	case limit >= 0:
	case handedBack && shard.Wave == shards.RecoveryWave:
		m.truth().fleet = m.reach("failed recovery")
		m.FinishJob(m.id, job.Name, github.Failure, "Process completed with exit code 3.")
	case handedBack && m.reach("hand-back"), shards.JudgeShard(m.plan, shard, s.Journal).Green():
		m.FinishJob(m.id, job.Name, github.Success)
	default:
		m.truth().code = m.reach("code failure")
		m.FinishJob(m.id, job.Name, github.Failure, githubtest.ExitCode1)
	}
}

func (m *modelRun) verdictJob() {
	conclusion, annotation := github.Failure, githubtest.ExitCode1
	if m.plan != nil && m.chance(0.02*m.sickness) {
		m.truth().fleet, annotation = m.reach("lost verdict"), githubtest.RunnerLost
	} else if m.plan != nil {
		verdict := shards.Judge(m.plan, m.journal())
		if m.bug == trustsJobs && len(m.jobs("", func(job github.Job) bool { return job.Conclusion == github.Failure })) == 0 {
			verdict.Conclusion = shards.ConclusionSuccess
		}
		m.uploadVerdict(m.id, verdict)
		m.truth().judged = true
		m.truth().suspect = slices.ContainsFunc(m.uploaded, func(e shards.Entry) bool {
			unmended := len(verdict.Where(func(r shards.Result) bool { return r.TestID == e.TestID && r.CodeFailed() })) > 0
			return unmended && e.Attempt == m.Run(m.id).Attempt && e.Outcome.Failed() && !e.Failure.IsMachine()
		})
		if verdict.Green() {
			conclusion, annotation = github.Success, ""
			m.require(len(m.passed) == files, "false green: %d of %d files have passed", len(m.passed), files)
			if m.reach("green"); len(m.plan.Recovery) > 0 {
				m.reach("green after recovery")
			}
		}
	}
	m.FinishJob(m.id, verdictJob, conclusion, annotation)
	m.FinishRun(m.id, "")
}

// machine is a runner.Machine and its Observer. Its counts are of tries, and without end if negative.
type machine struct {
	run              *modelRun
	tries, sickAfter int
}

func (*machine) Source(shards.TestID) string            { return "" }
func (*machine) Started(runner.Step) io.Writer          { return io.Discard }
func (*machine) Finished(runner.Step, shards.Try, bool) {}

func (c *machine) Try(_ context.Context, test shards.PlannedTest, _ io.Writer) (runner.Tried, error) {
	m := c.run
	m.require(!slices.ContainsFunc(m.uploaded, func(e shards.Entry) bool { return e.TestID == test.TestID && e.Outcome == shards.OutcomePassed }),
		"repeated pass: %s", test.File)
	failed := func(cause shards.Cause) (runner.Tried, error) {
		return runner.Tried{Try: shards.Try{Outcome: shards.OutcomeFailed, Failure: &shards.Failure{Cause: cause, Reason: fmt.Sprint("by the ", cause)}}}, nil
	}
	if c.tries--; c.tries == -1 {
		return runner.Tried{Try: shards.Try{Outcome: shards.OutcomeInterrupted}}, nil
	}
	if c.sickAfter == 0 {
		m.reach("sick device")
		return failed(shards.CauseMachine)
	}
	if c.sickAfter--; test.File == m.broken || m.chance(0.05) && m.reach("flake") {
		return failed(shards.CauseCode)
	}
	m.passed[test.TestID] = true
	return runner.Tried{Try: shards.Try{Outcome: shards.OutcomePassed}}, nil
}
