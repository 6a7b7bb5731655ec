package workertest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shardline/shardline/internal/github"
)

// report is what a worker has told the server about its job.
type report struct {
	mu         sync.Mutex
	closed     bool
	showSteps  func([]github.Step)
	steps      map[string]github.Step // by the worker's id
	blobs      map[string]string      // by the names below
	blobOrder  []string
	completion *completion
}

// A step's blob has the step's id after its name.
const (
	jobLogBlob  = "job-log"
	stepLogBlob = "step-log-"
	summaryBlob = "summary-"
)

// update makes a change unless the job has ended.
func (r *report) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		change()
	}
}

func (r *report) close() { r.update(func() { r.closed = true }) }

type stepUpdate struct {
	ID          string `json:"external_id"`
	Number      int
	Name        string
	Status      int
	Conclusion  int
	StartedAt   time.Time `json:"started_at"`
	CompletedAt time.Time `json:"completed_at"`
}

var (
	stepStatuses    = map[int]string{3: github.InProgress, 6: github.Completed}
	stepConclusions = map[int]string{2: github.Success, 3: github.Failure, 4: github.Cancelled, 7: github.Skipped}
	conclusions     = map[string]string{"succeeded": github.Success, "canceled": github.Cancelled}
)

// setSteps takes the steps that have changed. ahead is how far the stand-in's clock is ahead of the worker's.
func (r *report) setSteps(updates []stepUpdate, ahead time.Duration) {
	shift := func(moment time.Time) time.Time {
		if moment.IsZero() {
			return moment
		}
		return moment.Add(ahead)
	}
	for _, u := range updates {
		r.steps[u.ID] = github.Step{
			Number: u.Number, Name: u.Name, StartedAt: shift(u.StartedAt), CompletedAt: shift(u.CompletedAt),
			Status: cmp.Or(stepStatuses[u.Status], github.Queued), Conclusion: stepConclusions[u.Conclusion],
		}
	}
	r.showSteps(slices.SortedFunc(maps.Values(r.steps), func(a, b github.Step) int { return a.Number - b.Number }))
}

func (r *report) appendTo(blob, piece string) {
	if !slices.Contains(r.blobOrder, blob) {
		r.blobOrder = append(r.blobOrder, blob)
	}
	r.blobs[blob] += piece
}

func (r *report) ofEachStep(kind string) (text string) {
	for _, blob := range r.blobOrder {
		if strings.HasPrefix(blob, kind) {
			text += r.blobs[blob]
		}
	}
	return text
}

func (r *report) summary() string { return r.ofEachStep(summaryBlob) }

// rawLog has, after a lost runner, only the steps that had ended.
func (r *report) rawLog() string { return cmp.Or(r.blobs[jobLogBlob], r.ofEachStep(stepLogBlob)) }

var timestamp = regexp.MustCompile(`(?m)^\x{feff}?\d{4}-\S+Z `)

func (r *report) log() string { return timestamp.ReplaceAllString(r.rawLog(), "") }

// completion is the worker's last message.
type completion struct {
	JobID       string
	Conclusion  string
	Outputs     map[string]struct{ Value string }
	Annotations []workerAnnotation
	StepResults []struct{ Annotations []workerAnnotation }
}

type workerAnnotation struct {
	Level, Title, Message, Path string
	StartLine                   int
}

func (c *completion) conclusion() string { return cmp.Or(conclusions[c.Conclusion], github.Failure) }

func (c *completion) outputs() map[string]string {
	values := map[string]string{}
	for name, output := range c.Outputs {
		values[name] = output.Value
	}
	return values
}

func (c *completion) annotations() (all []github.Annotation) {
	reported := c.Annotations
	for _, step := range c.StepResults {
		reported = append(reported, step.Annotations...)
	}
	for _, a := range reported {
		all = append(all, github.Annotation{
			Level: strings.ToLower(a.Level), Title: a.Title, Message: a.Message, Path: a.Path, Line: a.StartLine,
		})
	}
	return all
}
