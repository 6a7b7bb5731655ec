package job

import (
	"crypto/rand"
	"fmt"
	"io"
	"regexp"

	"github.com/sethvargo/go-githubactions"
)

var commandStart = regexp.MustCompile(`((?:^|[\r\n])[\s\v\x{85}\pZ]*:)(:)|(##)(\[)`)

// Write logs shardline's own lines. They may quote names and errors, so a space is put into what would start a
// workflow command.
func (j *Job) Write(lines []byte) (int, error) {
	_, err := j.log.Write(commandStart.ReplaceAll(lines, []byte("$1$3 $2$4")))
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
