package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/shardline/shardline/internal/machine"
)

// The causes of a failed call, for errors.Is. A rate limit is a [*RateLimitError].
var (
	ErrNotFound    = errors.New("not found") // also what has expired, or is hidden from the token
	ErrForbidden   = errors.New("not allowed")
	ErrBadToken    = errors.New("the token is wrong or has expired")
	ErrRefused     = errors.New("refused") // for any reason that has no name here
	ErrUnavailable = machine.Fault(errors.New("GitHub is unavailable"))
	ErrTooLarge    = errors.New("too large")

	ErrAlreadyRunning = errors.New("the run has not finished")
	ErrTooOld         = errors.New("the run is more than 30 days old")
	ErrNotRetriable   = errors.New("the run has nothing to repeat")
	ErrLocked         = errors.New("the conversation takes no more comments")
	ErrNoSuchLabel    = errors.New("a label does not exist, and creating it needs the permission `issues: write`")
	ErrFinished       = errors.New("the run has already finished")
	ErrNotCancellable = errors.New("the run has not finished, and cannot be cancelled yet")
)

// IgnoreNotFound returns err, unless its cause is [ErrNotFound].
func IgnoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// permission is a line of a workflow's permissions block.
type permission string

const (
	readMetadata permission = "" // every token has it
	readActions  permission = "actions: read"
	writeActions permission = "actions: write"
	readChecks   permission = "checks: read"
	readContents permission = "contents: read"
	readIssues   permission = "issues: read"
	writeIssues  permission = "issues: write"
	readPulls    permission = "pull-requests: read"
	writePulls   permission = "pull-requests: write"
	pushAccess   permission = "push access"
)

// Error is a failed call.
type Error struct {
	Action  string // what was tried, such as "re-run run 7"
	Cause   error  // one of this package's Err values or a *RateLimitError, perhaps wrapped
	Status  int    // of GitHub's answer; 0 if none came
	Message string // GitHub's own words
}

func (e *Error) Error() string {
	text := fmt.Sprintf("cannot %s: %v", e.Action, e.Cause)
	if e.Status != 0 {
		text += fmt.Sprintf(" (GitHub answered %d: %s)", e.Status, e.Message)
	}
	return text
}

func (e *Error) Unwrap() error { return e.Cause }

// failed describes an error, if there is one, that is not a refusal of GitHub's.
func (call apiCall) failed(err error) error {
	if err == nil {
		return nil
	}
	if !errors.Is(err, ErrTooLarge) && !errors.Is(err, ErrNotFound) {
		if wrapper, found := errors.AsType[*url.Error](err); found {
			err = wrapper.Err // a download's URL is a credential
		}
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return &Error{Action: call.action, Cause: err}
}

func causeOf(response *http.Response, message string, needs permission) error {
	if wait, limited := rateLimitWait(response); limited {
		return machine.Fault(&RateLimitError{Reset: dateOf(response).Add(wait)})
	}
	status := response.StatusCode
	switch {
	case status >= http.StatusInternalServerError:
		return ErrUnavailable
	case status == http.StatusNotFound, status == http.StatusGone:
		return ErrNotFound
	case status == http.StatusUnauthorized:
		return ErrBadToken
	case status == http.StatusForbidden:
		return causeOfForbidden(message, needs)
	default:
		return ErrRefused
	}
}

// causeOfForbidden goes by the message, as nothing else tells GitHub's refusals apart.
func causeOfForbidden(message string, needs permission) error {
	says := func(fragment string) bool { return strings.Contains(message, fragment) }
	switch {
	case says("already running"):
		return ErrAlreadyRunning
	case says("over a month ago"):
		return ErrTooOld
	case says("cannot be retried"):
		return ErrNotRetriable
	case says("permission to create labels"):
		return ErrNoSuchLabel
	case says("is locked"), says("Commenting is disabled"): // the latter after 2,500 comments
		return ErrLocked
	case needs != readMetadata && (says("not accessible") || says("Must have")):
		return fmt.Errorf("%w: the token needs the permission `%s`", ErrForbidden, needs)
	default:
		return ErrForbidden
	}
}

// messageOf returns GitHub's own words in a refusal. It leaves the body to be read again.
func messageOf(response *http.Response) string {
	body, _ := io.ReadAll(response.Body) // the meter has read it into memory
	replaceBody(response, body)
	var refusal gh.ErrorResponse
	_ = json.Unmarshal(body, &refusal) // a proxy may answer with a web page
	message := cmp.Or(refusal.Message, http.StatusText(response.StatusCode))
	for _, detail := range refusal.Errors {
		message += "; " + cmp.Or(detail.Message, detail.Field+" "+detail.Code)
	}
	return message
}
