package githubtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/shardline/shardline/internal/github"
)

// CommentEvent returns the issue_comment event of a comment's creation. EditComment returns that of an edit.
func (s *Server) CommentEvent(commentID int64) github.Event {
	defer s.lock()()
	created := s.mustComment(commentID)
	return s.commentEvent(created, "created", created.Author)
}

// PullEvent returns a pull_request event, such as "synchronize", with the pull request as it stands.
func (s *Server) PullEvent(number int, action string) github.Event {
	pull := s.Pull(number)
	event := newEvent("pull_request", action, pull.Author)
	event.PullRequest, event.BaseSHA, event.HeadSHA = &pull, pull.BaseSHA, pull.HeadSHA
	return event
}

// RunEvent returns the workflow_run event of a run's completion, whether or not GitHub would fire it.
func (s *Server) RunEvent(runID int64) github.Event {
	defer s.lock()()
	return s.runEvent(s.mustRun(runID))
}

// TakeRunEvents returns the workflow_run events that were fired since the last call. Quirks say which attempts fire one.
func (s *Server) TakeRunEvents() []github.Event {
	defer s.lock()()
	events := s.runEvents
	s.runEvents = nil
	return events
}

// EventEnv returns Env, with the variables that describe an event to a command.
// Events without a helper are written out, as in github.Event{Name: "schedule"}.
func (s *Server) EventEnv(event github.Event) []string {
	file, err := os.CreateTemp("", "event-*.json")
	if err == nil {
		s.t.Cleanup(func() { _ = os.Remove(file.Name()) })
		_, err = file.Write(s.Payload(event))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		s.t.Fatalf("githubtest: %v", err)
	}
	return append(s.Env(), "GITHUB_EVENT_NAME="+event.Name, "GITHUB_EVENT_PATH="+file.Name())
}

// Payload returns an event as GitHub would deliver it.
func (s *Server) Payload(event github.Event) []byte {
	v := view{api: "http://" + apiHost}
	repository, organization := v.repository(Repository), v.organization()
	repository["owner"], repository["custom_properties"] = organization, object{"teams": []string{"ci", "kernels"}}
	payload := object{
		"repository": repository, "organization": organization,
		"sender": v.user(cmp.Or(event.Sender, User("maintainer"))),
	}
	set := func(key, value string) {
		if value != "" {
			payload[key] = value
		}
	}
	set("action", event.Action)
	set("schedule", event.Schedule)
	switch event.Name {
	case "issue_comment":
		payload["issue"] = v.issue(*event.Issue, event.Comment.CreatedAt, event.Comment.UpdatedAt)
		payload["comment"] = v.comment(*event.Comment)
		if event.PreviousBody != nil {
			payload["changes"] = object{"body": object{"from": event.PreviousBody}}
		}
	case "pull_request", "pull_request_target":
		payload["number"], payload["pull_request"] = event.PullRequest.Number, v.mergeablePull(*event.PullRequest)
		if event.Label != "" {
			payload["label"] = v.label(event.Label)
		}
	case "workflow_run":
		payload["workflow_run"] = v.run(*event.Run)
	case "merge_group":
		payload["merge_group"] = object{"head_ref": event.Ref, "head_sha": event.HeadSHA, "base_ref": "refs/heads/" + DefaultBranch, "base_sha": event.BaseSHA}
	case "push":
		// Only here is the organisation a name, and are these times numbers.
		repository["organization"], repository["created_at"], repository["pushed_at"] = owner, 1767225600, 1767225600
		payload["ref"], payload["before"], payload["after"] = event.Ref, cmp.Or(event.BaseSHA, strings.Repeat("0", 40)), event.HeadSHA
	case "workflow_dispatch":
		payload["ref"], payload["inputs"] = event.Ref, event.Inputs
	}
	encoded, err := json.Marshal(payload)
	if err != nil {
		s.t.Fatalf("githubtest: %v", err)
	}
	return encoded
}

func newEvent(name, action string, sender github.User) github.Event {
	return github.Event{Name: name, Action: action, Sender: sender, Repository: github.Repository{FullName: Repository, DefaultBranch: DefaultBranch, URL: webURL}}
}

func (s *Server) commentEvent(c *comment, action string, sender github.User) github.Event {
	event := newEvent("issue_comment", action, sender)
	event.Issue, event.Comment = new(s.threads[c.Issue].issue()), new(c.counted())
	return event
}

func (s *Server) runEvent(r *run) github.Event {
	event := newEvent("workflow_run", "completed", r.TriggeringActor)
	event.Run = new(s.shown(r))
	return event
}

func (s *Server) firesEvent(r *run) bool {
	switch byToken := r.TriggeringActor.Login == github.ActionsBot; {
	case r.Attempt > 1 && byToken:
		return s.quirks.TokenRerunFiresEvent
	case r.Attempt > 1:
		return !s.quirks.PersonRerunFiresNoEvent
	default:
		return !byToken || s.quirks.TokenDispatchFiresEvent
	}
}
