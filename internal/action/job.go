// Package action speaks to the job of GitHub Actions that shardline runs in: its inputs, outputs, log and summary.
package action

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/sethvargo/go-githubactions"
)

// Job is the step that is running.
type Job struct {
	action *githubactions.Action
	log    io.Writer
	// ours and theirs are the summary's blocks: shardline's own, and those that tests wrote.
	ours, theirs []string
	theirSize    int
	dropped      int // blocks that had no room
	testSummary  string
}

// Inside reports whether this process runs in GitHub Actions.
func Inside(getenv func(string) string) bool { return getenv("GITHUB_ACTIONS") == "true" }

// Open returns the job that the environment describes. Everything must go to log through it, since the runner reads
// standard output and standard error in no fixed order.
func Open(getenv func(string) string, log io.Writer) *Job {
	log = unfailing{log}
	return &Job{action: githubactions.New(githubactions.WithGetenv(getenv), githubactions.WithWriter(log)), log: log}
}

// unfailing keeps go-githubactions from a panic when the log is gone, as it can be after a cancel.
type unfailing struct{ io.Writer }

func (u unfailing) Write(p []byte) (int, error) {
	_, _ = u.Writer.Write(p)
	return len(p), nil
}

// Input returns an input of the Action. action.yml passes keep-going as INPUT_KEEP_GOING, since a shell drops names with hyphens.
func (j *Job) Input(name string) string { return j.action.GetInput(strings.ReplaceAll(name, "-", "_")) }

// Attempt returns the run's attempt, from 1.
func (j *Job) Attempt() int {
	attempt, _ := strconv.Atoi(j.action.Getenv("GITHUB_RUN_ATTEMPT"))
	return max(attempt, 1)
}

// Output sets an output of the step. The value must be one line, so that it cannot pass for a further output.
func (j *Job) Output(name, value string) error {
	if strings.ContainsAny(value, "\r\n") {
		return fmt.Errorf("the output %s has a line break", name)
	}
	return j.appendTo("GITHUB_OUTPUT", name+"="+value+"\n")
}

// appendTo returns an error for a full disk, where go-githubactions would panic.
func (j *Job) appendTo(variable, text string) error {
	file, err := os.OpenFile(j.action.Getenv(variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	defer file.Close()
	_, err = file.WriteString(text)
	return err
}

var commandStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`((?:^|[\r\n])[\s\v\x{85}\pZ]*:)(:)|(##)(\[)`)
})

// Write logs shardline's own lines. They may quote names and errors, so what would start a workflow command is broken up.
func (j *Job) Write(lines []byte) (int, error) {
	_, err := j.log.Write(commandStart().ReplaceAll(lines, []byte("$1$3 $2$4")))
	return len(lines), err
}

// Group opens a folded group for a program's output, which is logged as it is and cannot issue workflow commands.
// Nothing else may be logged until it is closed.
func (j *Job) Group(title string) io.WriteCloser {
	g := &group{job: j, token: rand.Text()}
	j.action.Group(title)
	j.action.IssueCommand(&githubactions.Command{Name: "stop-commands", Message: g.token})
	return g
}

type group struct {
	job     *Job
	token   string
	midLine bool
}

func (g *group) Write(p []byte) (int, error) {
	if len(p) > 0 {
		g.midLine = p[len(p)-1] != '\n'
	}
	return g.job.log.Write(p)
}

func (g *group) Close() error {
	if g.midLine {
		fmt.Fprintln(g.job.log)
	}
	g.job.action.IssueCommand(&githubactions.Command{Name: g.token})
	g.job.action.EndGroup()
	return nil
}
