package oncalltest

import (
	"fmt"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// scenario is what happens in one run.
type scenario struct {
	// errors and flaky are by test file.
	errors                         map[string]string
	flaky                          map[string]bool
	gated, superseded, losesRunner bool
}

// run adds a finished run of the pipeline, and leaves the clock at its end.
func (w *Week) run(run github.Run, s scenario) (github.Run, *shards.Verdict) {
	run.Path, run.Name = workflows.File("pr"), workflows.Title("pr")
	if s.gated {
		plan := w.job(workflows.PlanJob, "ubuntu-latest", "hosted", w.Now(), 5, 10)
		fail(&plan, workflows.GateClosedStep)
		return w.AddRun(run, plan), nil
	}
	plan := *w.plan
	plan.Commit = run.HeadSHA
	journal := shards.NewJournal(&plan)
	jobs := []github.Job{w.job(workflows.PlanJob, "ubuntu-latest", "hosted", w.Now(), 5, 20)}
	end := w.Now()
	for _, shard := range plan.Shards {
		job := w.shard(shard, journal, s)
		if jobs = append(jobs, job); job.CompletedAt.After(end) {
			end = job.CompletedAt
		}
	}
	verdict := shards.Judge(&plan, journal)
	jobs = append(jobs, w.job(workflows.VerdictJob("pr"), "ubuntu-latest", "hosted", end, 5, 15))
	if s.superseded {
		run.Conclusion = github.Cancelled
	}
	lost := &jobs[2]
	if s.losesRunner {
		lost.Conclusion = github.Failure
		w.Faults[lost.Runner]++
	}
	run = w.AddRun(run, jobs...)
	w.SetNow(run.UpdatedAt)
	if s.losesRunner {
		w.Annotate(run.ID, lost.Name, github.Annotation{Message: githubtest.RunnerLost})
		run = w.rerun(run, *lost)
	}
	name := workflows.VerdictArtifact(run.Attempt)
	w.Upload(run.ID, name, githubtest.Files{workflows.VerdictFile: JSON(verdict)})
	return run, verdict
}

// rerun repeats one job. GitHub lists the others again, as copies.
func (w *Week) rerun(run github.Run, lost github.Job) github.Run {
	_ = w.RerunFailedJobs(run.ID, github.ActionsBot) // it has just failed
	again := w.job(lost.Name, lost.RunsOn[0], lost.RunsOn[0]+"-01", w.Now(), 60, 400)
	w.SetNow(again.StartedAt)
	w.StartJob(run.ID, again.Name, again.Runner)
	w.SetNow(again.CompletedAt)
	w.FinishJob(run.ID, again.Name, github.Success)
	w.FinishRun(run.ID, "")
	return w.Run(run.ID)
}

func (w *Week) shard(shard shards.Shard, journal *shards.Journal, s scenario) github.Job {
	pool, _ := w.plan.Pools.Named(shard.Pool)
	name, label, test := workflows.ShardJob(shard.Wave, shard.ID), shard.RunsOn[0], shard.Tests[0]
	created, seconds := w.Now().Add(time.Minute), 200+w.random.IntN(200)
	if shard.Wave == 2 {
		created, seconds = created.Add(10*time.Minute), 1300+w.random.IntN(500)
	}
	if s.superseded && shard.Wave == 2 && pool.Devices > 2 { // cancelled before any runner took it
		w.Jobs++
		return github.Job{Name: name, RunsOn: shard.RunsOn, Conclusion: github.Cancelled, CreatedAt: created, CompletedAt: created.Add(time.Minute)}
	}
	w.turn[label]++
	runner := fmt.Sprintf("%s-%02d", label, 1+w.turn[label]%(pool.MaxRunners+1))
	job := w.job(name, label, runner, created, int(min(w.random.ExpFloat64(), 4)*float64(20+55*pool.Devices)), seconds)
	if s.superseded {
		job.Conclusion = github.Cancelled
		return job
	}
	try := func(outcome shards.Outcome, cause shards.Cause, reason string) {
		try := shards.Try{Outcome: outcome, Shard: shard.ID, Attempt: 1, Runner: runner, Seconds: float64(seconds / 2)}
		if try.Started = job.StartedAt.Add(time.Duration(len(journal.Tries(test.TestID))) * time.Minute); reason != "" {
			try.Failure = &shards.Failure{Cause: cause, Reason: reason, Signature: reason}
		}
		journal.Record(test.TestID, try)
	}
	if runner == SickRunner && w.random.IntN(5) == 0 {
		job.Steps = []github.Step{{Name: workflows.HandedBackStep, Conclusion: github.Success}}
		w.Faults[runner]++
		try(shards.OutcomeHandedBack, shards.CauseMachine, SickReason)
	}
	w.Tested[test.File]++
	switch reason, fails := s.errors[test.File]; {
	case fails:
		fail(&job, workflows.RunStep)
		try(shards.OutcomeFailed, shards.CauseCode, reason)
		return job
	case s.flaky[test.File] && test.File == unluckyTest:
		try(shards.OutcomeFailed, shards.CauseMachine, "ConnectionError: connection reset by peer")
	case s.flaky[test.File]:
		w.Flakes[test.File]++
		w.FlakeMinutes[test.File] += float64(seconds/2*pool.Devices) / 60
		try(shards.OutcomeFailed, shards.CauseCode, map[string]string{
			OftenFlaky: "TimeoutError: no token within 30 s", CostlyFlaky: "AssertionError: imbalance 1.31 is above 1.30", SeldomFlaky: "AssertionError: latency 41 ms",
		}[test.File])
	}
	try(shards.OutcomePassed, "", "")
	return job
}

// job returns one that passed, and counts it.
func (w *Week) job(name, label, runner string, created time.Time, waited, ran int) github.Job {
	w.Jobs++
	w.Taken[runner]++
	w.Waits[label] = append(w.Waits[label], float64(waited))
	started := created.Add(time.Duration(waited) * time.Second)
	return github.Job{
		Name: name, RunsOn: []string{label}, Runner: runner, Conclusion: github.Success,
		CreatedAt: created, StartedAt: started, CompletedAt: started.Add(time.Duration(ran) * time.Second),
	}
}

func fail(job *github.Job, step string) {
	job.Conclusion, job.Steps = github.Failure, append(job.Steps, github.Step{Name: step, Conclusion: github.Failure})
}
