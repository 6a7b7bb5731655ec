package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
)

const maxEventBytes = 32 << 20 // GitHub's own limit is 25 MB

// Event is what started a workflow. A re-run gets the same event again, so ask the API for whatever may have changed.
type Event struct {
	Name       string // such as "issue_comment"
	Action     string // such as "edited"
	Sender     User   // for an edited comment the editor, who need not be its author
	Repository Repository

	Issue        *Issue            // issue_comment
	Comment      *Comment          // issue_comment
	PreviousBody *string           // issue_comment, if an edit changed the text
	PullRequest  *PullRequest      // pull_request, pull_request_target
	Label        string            // pull_request, when labeled or unlabeled
	Run          *Run              // workflow_run
	Inputs       map[string]string // workflow_dispatch
	Schedule     string            // schedule: the cron line

	Ref string // push, merge_group, workflow_dispatch: such as refs/heads/main
	// BaseSHA and HeadSHA span the change of a push, merge_group or pull_request. A new branch has no base.
	BaseSHA, HeadSHA string
}

// ReadEvent reads the event that GITHUB_EVENT_NAME and GITHUB_EVENT_PATH describe.
// The pointers that belong to the event's name are not nil.
func ReadEvent(getenv func(string) string) (Event, error) {
	name, path := getenv("GITHUB_EVENT_NAME"), getenv("GITHUB_EVENT_PATH")
	if name == "" || path == "" {
		return Event{}, errors.New("GITHUB_EVENT_NAME and GITHUB_EVENT_PATH must describe an event, " +
			"as they do in a job of GitHub Actions")
	}
	file, err := os.Open(path)
	if err != nil {
		return Event{}, fmt.Errorf("GITHUB_EVENT_PATH: %w", err)
	}
	defer file.Close()
	text, err := readAtMost(file, maxEventBytes)
	if err != nil {
		return Event{}, fmt.Errorf("the event in %s: %w", path, err)
	}
	event, err := parseEvent(name, text)
	if err != nil {
		return Event{}, fmt.Errorf("%s is no %s event: %w", path, name, err)
	}
	if name == "schedule" && event.Repository.DefaultBranch == "" {
		// Its payload may be the cron line alone. It always runs on the default branch.
		event.Repository.FullName = getenv("GITHUB_REPOSITORY")
		event.Repository.DefaultBranch = strings.TrimPrefix(getenv("GITHUB_REF"), "refs/heads/")
	}
	return event, nil
}

// payload holds an event's fields undecoded, since one name means different things in different events.
type payload struct {
	fields map[string]json.RawMessage
	err    error // of the first field that could not be read
}

// field decodes a field, and returns the zero value for one that is absent.
func field[Wire any](p *payload, name string) (value Wire) {
	if raw := p.fields[name]; raw != nil && p.err == nil {
		if err := json.Unmarshal(raw, &value); err != nil {
			p.err = fmt.Errorf("%q: %w", name, err)
		}
	}
	return value
}

func requiredField[Wire any](p *payload, name string) (value Wire) {
	if found := field[*Wire](p, name); found != nil {
		return *found
	}
	p.err = cmp.Or(p.err, fmt.Errorf("it lacks %q", name))
	return value
}

type wireMergeGroup struct {
	Ref     string `json:"head_ref"`
	BaseSHA string `json:"base_sha"`
	HeadSHA string `json:"head_sha"`
}

func parseEvent(name string, text []byte) (Event, error) {
	p := &payload{}
	p.err = json.Unmarshal(text, &p.fields)
	event := Event{
		Name: name, Action: field[string](p, "action"), Sender: userOf(field[wireUser](p, "sender")),
		Repository: field[Repository](p, "repository"),
	}
	switch name {
	case "issue_comment":
		event.Issue = new(issueOf(requiredField[wireIssue](p, "issue")))
		event.Comment = new(commentOf(requiredField[wireComment](p, "comment")))
		event.Comment.Issue = event.Issue.Number
		event.PreviousBody = field[struct{ Body struct{ From *string } }](p, "changes").Body.From
	case "pull_request", "pull_request_target":
		event.PullRequest = new(pullOf(requiredField[wirePull](p, "pull_request")))
		event.BaseSHA, event.HeadSHA = event.PullRequest.BaseSHA, event.PullRequest.HeadSHA
		event.Label = field[wireLabel](p, "label").Name
	case "workflow_run":
		event.Run = new(runOf(requiredField[wireRun](p, "workflow_run")))
	case "merge_group":
		group := field[wireMergeGroup](p, "merge_group")
		event.Ref, event.BaseSHA, event.HeadSHA = group.Ref, group.BaseSHA, group.HeadSHA
	case "push":
		event.Ref = field[string](p, "ref")
		event.BaseSHA = commitOrNone(field[string](p, "before"))
		event.HeadSHA = commitOrNone(field[string](p, "after"))
	case "workflow_dispatch":
		event.Ref = field[string](p, "ref")
		event.Inputs = inputsAsText(field[map[string]json.RawMessage](p, "inputs"))
	case "schedule":
		event.Schedule = field[string](p, "schedule")
	}
	return event, p.err
}

// commitOrNone drops the row of zeros that stands for no commit.
func commitOrNone(sha string) string {
	if strings.Trim(sha, "0") == "" {
		return ""
	}
	return sha
}

// inputsAsText keeps booleans and numbers as they are written.
func inputsAsText(inputs map[string]json.RawMessage) map[string]string {
	texts := make(map[string]string, len(inputs))
	for name, value := range inputs {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		texts[name] = text
	}
	return texts
}
