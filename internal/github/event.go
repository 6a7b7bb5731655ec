package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

const maxEventBytes = 32 << 20 // GitHub's own limit is 25 MB

// Event is what started a workflow. A re-run gets the same event again, so read through the API whatever may have changed.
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

type wireEvent struct {
	Action      string
	Sender      *gh.User
	Issue       *gh.Issue
	Comment     *gh.IssueComment
	Changes     struct{ Body struct{ From *string } }
	PullRequest *gh.PullRequest `json:"pull_request"`
	Label       *gh.Label
	Run         *wireRun       `json:"workflow_run"`
	MergeGroup  *gh.MergeGroup `json:"merge_group"`
	Repository  *gh.Repository
	Inputs      map[string]json.RawMessage

	Schedule, Ref, Before, After string
}

// ReadEvent reads the event that GITHUB_EVENT_NAME and GITHUB_EVENT_PATH describe.
// The pointers that belong to the event's name are not nil.
func ReadEvent(getenv func(string) string) (Event, error) {
	name, path := getenv("GITHUB_EVENT_NAME"), getenv("GITHUB_EVENT_PATH")
	if name == "" || path == "" {
		return Event{}, errors.New("GITHUB_EVENT_NAME and GITHUB_EVENT_PATH must describe an event, as they do in a job of GitHub Actions")
	}
	file, err := os.Open(path)
	if err != nil {
		return Event{}, fmt.Errorf("GITHUB_EVENT_PATH: %w", err)
	}
	defer file.Close()
	payload, err := readAtMost(file, maxEventBytes)
	if err != nil {
		return Event{}, fmt.Errorf("the event in %s: %w", path, err)
	}
	event, err := parseEvent(name, payload)
	if err != nil {
		return Event{}, fmt.Errorf("%s is no %s event: %w", path, name, err)
	}
	return event, nil
}

func parseEvent(name string, payload []byte) (Event, error) {
	var wire wireEvent
	if err := json.Unmarshal(payload, &wire); err != nil {
		return Event{}, err
	}
	event := Event{
		Name: name, Action: wire.Action, Sender: userOf(wire.Sender), Repository: repositoryOf(wire.Repository),
		Label: wire.Label.GetName(), Schedule: wire.Schedule, Ref: wire.Ref,
	}
	switch name {
	case "issue_comment":
		if wire.Issue == nil || wire.Comment == nil {
			return Event{}, errors.New(`it lacks "issue" or "comment"`)
		}
		event.Issue, event.Comment, event.PreviousBody = new(issueOf(wire.Issue)), new(commentOf(wire.Comment)), wire.Changes.Body.From
		event.Comment.Issue = event.Issue.Number
	case "pull_request", "pull_request_target":
		if wire.PullRequest == nil {
			return Event{}, errors.New(`it lacks "pull_request"`)
		}
		event.PullRequest = new(pullOf(wire.PullRequest))
		event.BaseSHA, event.HeadSHA = event.PullRequest.BaseSHA, event.PullRequest.HeadSHA
	case "workflow_run":
		if wire.Run == nil {
			return Event{}, errors.New(`it lacks "workflow_run"`)
		}
		event.Run = new(runOf(wire.Run))
	case "merge_group":
		event.Ref, event.BaseSHA, event.HeadSHA = wire.MergeGroup.GetHeadRef(), wire.MergeGroup.GetBaseSHA(), wire.MergeGroup.GetHeadSHA()
	case "push":
		event.BaseSHA, event.HeadSHA = commitOrNone(wire.Before), commitOrNone(wire.After)
	case "workflow_dispatch":
		event.Inputs = inputsAsText(wire.Inputs)
	}
	return event, nil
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
