package workertest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

// cancelMinutes is how long a cancelled job may still run.
const cancelMinutes = 5

// leg is one job, from the queue to its end.
type leg struct {
	node     *node
	project  *Project
	contexts object
	job      *Job
	minutes  float64

	stopped context.Context
	stop    context.CancelCauseFunc
	fault   Fault
}

func (n *node) newLeg(contexts object) *leg {
	l := &leg{node: n, project: n.Project, contexts: contexts, job: &Job{}, minutes: 360}
	var name, labels, excused any = n.ID, nil, false
	l.evaluate(n.Tokens["name"], &name)
	l.evaluate(n.Tokens["runs-on"], &labels)
	l.evaluate(n.Tokens["continue-on-error"], &excused)
	l.evaluate(n.Tokens["timeout-minutes"], &l.minutes)
	list, isList := labels.([]any)
	if !isList {
		list = []any{labels}
	}
	for _, label := range list {
		l.job.RunsOn = append(l.job.RunsOn, fmt.Sprint(label))
	}
	l.job.Name, l.job.excused = n.prefix+fmt.Sprint(name), truthy(excused)
	return l
}

func (l *leg) evaluate(t token, result any) {
	l.project.ok(l.project.parser.evaluate(t, l.contexts, nil, result))
}

func (l *leg) enqueue(stopped context.Context) {
	l.stopped, l.stop = context.WithCancelCause(stopped)
	l.job.Job = l.project.Hub.AddDependentJob(l.node.run.ID, l.job.Job, l.node.needed)
	l.fault = l.project.takeFault(l.job.Name)
}

func (l *leg) run() {
	defer l.stop(nil)
	turn := l.project.enterGroup(l.node.Tokens["concurrency"], l.contexts, l.stop)
	defer turn.leave()
	if l.fault.Kind == NotAcquired {
		l.stop(cancellation(githubtest.NotAcquired))
	}
	var machine *runner
	if turn.wait(l.stopped) {
		machine = l.project.takeRunner(l.stopped, l.job.RunsOn)
	}
	if machine == nil {
		l.endCancelled()
		return
	}
	defer l.project.giveBack(machine)
	l.project.Hub.StartJob(l.node.run.ID, l.job.Name, machine.Name)
	if l.fault.Kind == RunnerLost && l.fault.After == "" {
		l.node.endJob(l.job, github.Failure, githubtest.RunnerLost)
		return
	}
	w, err := l.startWorker(machine)
	if !l.project.ok(err) {
		l.node.endJob(l.job, github.Failure)
		return
	}
	l.supervise(w)
	l.end(w.finish())
}

// supervise plays Runner.Listener and the server until the worker exits.
func (l *leg) supervise(w *worker) {
	minute := l.project.Minute
	limit := time.AfterFunc(time.Duration(l.minutes*float64(minute)), func() {
		allowed := time.Duration(l.minutes * float64(time.Minute))
		l.stop(cancellation("The job has exceeded the maximum execution time of " + allowed.String()))
	})
	defer limit.Stop()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	stopped, abandoned := l.stopped.Done(), l.project.ctx.Done()
	var overdue <-chan time.Time
	for {
		select {
		case <-w.exited:
			return
		case <-stopped:
			w.send(cancelMessage, "")
			stopped, overdue = nil, time.After(cancelMinutes*minute)
		case <-overdue:
			w.kill()
		case <-abandoned:
			w.kill()
			abandoned = nil
		case <-poll.C:
			if l.fault.due(l.project) {
				l.fault.strike(w)
				poll.Stop()
			}
		}
	}
}

func (l *leg) end(r *report) {
	hub, runID := l.project.Hub, l.node.run.ID
	l.job.Log, l.job.Summary = r.log(), r.summary()
	switch {
	case r.completion == nil && l.stopped.Err() != nil:
		l.endCancelled()
		return
	case r.completion == nil:
		l.node.endJob(l.job, github.Failure, githubtest.RunnerLost)
		return
	}
	hub.SetLog(l.job.ID, r.rawLog())
	l.job.Outputs = r.completion.outputs()
	for _, annotation := range r.completion.annotations() {
		hub.Annotate(runID, l.job.Name, annotation)
	}
	if conclusion := r.completion.conclusion(); conclusion != github.Cancelled || l.stopped.Err() == nil {
		l.node.endJob(l.job, conclusion)
		return
	}
	l.endCancelled()
}

func (l *leg) endCancelled() {
	l.node.endJob(l.job, github.Cancelled, fmt.Sprint(context.Cause(l.stopped)))
}

// tokenPermissions returns those of the job's token. Without the key, a token may read the contents.
func (l *leg) tokenPermissions() []string {
	var setting any = object{"contents": "read"}
	l.evaluate(l.node.ownPermissions(), &setting)
	levels, isMapping := setting.(object)
	if !isMapping {
		levels = object{}
		for scope := range strings.FieldsSeq("actions checks contents issues packages pull-requests statuses") {
			levels[scope] = strings.TrimSuffix(fmt.Sprint(setting), "-all")
		}
	}
	permissions := []string{"metadata: read"}
	for scope, level := range levels {
		if level == "write" && l.node.run.Fork {
			level = "read"
		}
		permissions = append(permissions, fmt.Sprint(scope, ": ", level))
	}
	return permissions
}
