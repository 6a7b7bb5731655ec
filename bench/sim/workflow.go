package sim

import (
	"slices"

	"github.com/shardline/shardline/shards"
)

const (
	// hostedJob is how long the plan, leftovers and verdict jobs take.
	hostedJob = 30
	// progressEvery is the time between a shard's uploads of its journal so far.
	progressEvery = 2 * 60
	// watchDelay is the time from the end of an attempt to its re-dispatch.
	watchDelay = 2 * 60
	// maxRedispatches is the cap for any run.
	maxRedispatches = 10
)

// workflow plays a pipeline's generated workflow and watch, over the real plan, journal, recovery and verdict.
type workflow struct {
	*run
	// journal holds what has been uploaded, and passes counts it.
	journal *shards.Journal
	passes  int
	// failed holds the jobs that the next attempt repeats, for each wave.
	failed [shards.RecoveryWave][]Job
	// planned and recoveryPlanned are set while the plan job and the leftovers job need no repeat.
	planned, recoveryPlanned bool
}

func (r *run) playWorkflow() {
	w := &workflow{run: r, journal: shards.NewJournal(r.plan)}
	counted := 0
	for w.journal.Attempt = 1; ; w.journal.Attempt++ {
		passesBefore := w.passes
		if w.attempt() || r.Red {
			break
		}
		if w.passes == passesBefore {
			counted++
		}
		r.sleep(watchDelay)
	}
	r.AttemptsNeeded = counted + 1
	if w.journal.Attempt > 1+maxRedispatches {
		r.AttemptsNeeded = byPerson
	}
}

// attempt plays the failed jobs and all that depend on them, and reports whether the verdict is green.
// Each job's first download is shardline's binary.
func (w *workflow) attempt() bool {
	repeatAll := !w.planned
	w.planned = w.planned || w.hosted(1, 1) // keeps the plan
	if !w.planned {
		w.hosted(0, 0) // the verdict job, which only fails
		return false
	}
	for wave, jobs := range w.Stages {
		if repeatAll {
			w.failed[wave] = jobs
		}
		repeatAll = repeatAll || len(w.failed[wave]) > 0
		w.playWave(wave)
		if w.Red {
			return false
		}
	}
	if repeatAll || !w.recoveryPlanned {
		w.leftovers()
	}
	w.playWave(shards.RecoveryWave - 1)
	return w.hosted(3, 1) && shards.Judge(w.plan, w.journal).Green() // gets plan and results; keeps the verdict
}

func (w *workflow) playWave(index int) {
	w.failed[index] = w.playStage(index, w.failed[index], func() bool { return false }, w.shard)
}

func (w *workflow) leftovers() {
	var jobs []Job
	for _, shard := range w.plan.WithRecovery(w.journal).Recovery {
		jobs = append(jobs, w.workload.job(shard.Pool, shard.Tests))
	}
	w.recoveryPlanned = w.hosted(3, min(1, len(jobs))) // gets plan and results; keeps the recovery wave
	if !w.recoveryPlanned {
		jobs = nil
	}
	w.failed[shards.RecoveryWave-1] = jobs
}

// hosted plays a job that needs no accelerator and waits for no runner, and reports whether it succeeded.
func (w *workflow) hosted(downloads, uploads int) bool {
	return w.newLink().transfer(downloads) && w.hold(&Span{}, w.now+hostedJob) && w.newLink().transfer(uploads)
}

// shard plays a shard's job, and reports whether it succeeded.
func (w *workflow) shard(span *Span) bool {
	down, up := w.newLink(), w.newLink()
	recovery := span.Stage == shards.RecoveryWave-1
	started := down.transfer(2) && (!recovery || down.transfer(1)) // gets the plan, and the recovery wave
	needsResults := recovery || w.journal.Attempt > 1
	if !started || needsResults && !down.transfer(1) {
		span.Files = nil
		return w.work(span) && started && !recovery // to hand tests back fails only a job of the recovery wave
	}
	span.Files = slices.DeleteFunc(slices.Clone(span.Files), w.passed)
	finished := w.work(span)
	if len(span.Files) == 0 || w.Red {
		return finished
	}
	if !finished {
		w.keep(span, w.lastProgress(span, up, span.End))
		return false
	}
	ended := w.now
	if !w.Faults.NoProgress && up.transfer(1) {
		w.keep(span, ended)
	}
	if !up.transfer(1) {
		w.keep(span, w.lastProgress(span, up, ended))
		return false
	}
	w.keep(span, ended)
	return true
}

// lastProgress returns the moment of the job's last upload of progress that succeeded before end, or else its start.
func (w *workflow) lastProgress(span *Span, up link, end float64) float64 {
	last := span.Start
	for moment := span.Start + span.Pool.Setup + progressEvery; moment < end; moment += progressEvery {
		if !w.Faults.NoProgress && up.failedTries(moment) < tries {
			last = moment
		}
	}
	return last
}

// keep adds to the journal the job's passes until that moment.
func (w *workflow) keep(span *Span, until float64) {
	for i, end := range span.Ends {
		if end <= until && !w.passed(span.Files[i]) {
			try := shards.Try{Outcome: shards.OutcomePassed, Attempt: w.journal.Attempt}
			w.journal.Record(span.Files[i].TestID, try)
			w.passes++
		}
	}
}

func (w *workflow) passed(file File) bool {
	return w.journal.Done(file.TestID, "")
}
