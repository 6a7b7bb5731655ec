package gate

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
)

// BypassLabel on a pull request exempts it from the pause, and from MIN_BASE_SHA.
const BypassLabel = "bypass-maintenance"

// The causes that the pause issue gives.
const (
	Paused  Cause = "paused"
	OldBase Cause = "old-base" // no rerun fixes it
)

// Pause decides by the issue that gate.pause-issue names, which it reads once. It is not safe for concurrent use.
type Pause struct {
	client *github.Client
	number int
	issue  *github.Issue
}

// NewPause makes no request.
func NewPause(client *github.Client, settings config.Gate) *Pause {
	return &Pause{client: client, number: settings.PauseIssue}
}

// Holds reports whether the issue is open, and the pull request not exempt.
func (p *Pause) Holds(ctx context.Context, pull github.PullRequest) (bool, error) {
	if p.number == 0 || pull.HasLabel(BypassLabel) {
		return false, nil
	}
	if p.issue == nil {
		issue, err := p.client.Issue(ctx, p.number)
		if err != nil {
			return false, fmt.Errorf("gate.pause-issue: %w", err)
		}
		p.issue = &issue
	}
	return p.issue.Open, nil
}

// Set opens or closes the issue, and returns it. Unless minBase is nil, it becomes the required base commit.
func (p *Pause) Set(ctx context.Context, on bool, minBase *string) (github.Issue, error) {
	issue, err := p.client.Issue(ctx, p.number)
	if err != nil {
		return issue, err
	} else if issue.IsPullRequest {
		return issue, fmt.Errorf(
			"gate.pause-issue is %d, which is a pull request; give the number of an issue", issue.Number)
	}
	edit := github.IssueEdit{Open: &on}
	if minBase != nil {
		issue.Body = WithMinBase(issue.Body, *minBase)
		edit.Body = &issue.Body
	}
	issue.Open = on
	p.issue = nil
	return issue, p.client.EditIssue(ctx, issue.Number, edit)
}

// Check closes the gate while the issue is open, and for a pull request that lacks the commit which the issue demands.
// Without a pause issue it makes no request, and for a demand one for each pull request.
func (p *Pause) Check(ctx context.Context, pull github.PullRequest) (Decision, error) {
	held, err := p.Holds(ctx, pull)
	if held {
		return Decision{
			Cause: Paused, Reason: fmt.Sprintf("CI is paused for maintenance while issue %d is open.", p.number),
			Remedy: "Wait until it is closed, or for a fix to CI ask a maintainer for the label " + BypassLabel + ".",
		}, nil
	}
	if p.issue == nil || pull.HasLabel(BypassLabel) {
		return Decision{}, err
	}
	base := MinBase(p.issue.Body)
	if base == "" {
		return Decision{}, nil
	}
	comparison, err := p.client.Compare(ctx, base, pull.HeadSHA)
	if errors.Is(err, github.ErrNotFound) { // a mistyped commit must not stop everybody
		return Decision{}, nil
	} else if err != nil || comparison.BehindBy == 0 {
		return Decision{}, err
	}
	return Decision{
		Cause:  OldBase,
		Reason: fmt.Sprintf("The branch lacks the commit %.12s, which issue %d demands.", base, p.number),
		Remedy: "Merge the base branch into it, or rebase it, and push.",
	}, nil
}

var (
	minBaseLine = regexp.MustCompile("(?im)^[ \t]*`?MIN_BASE_SHA`?[ \t]*[:=][ \t`]*([^\\s`]*).*\n?")
	commitID    = regexp.MustCompile(`^[0-9a-f]{7,40}$`)
)

// MinBase returns the commit on the first MIN_BASE_SHA line of an issue's text, or "" if that names none.
func MinBase(body string) string {
	if line := minBaseLine.FindStringSubmatch(body); line != nil {
		return commitID.FindString(strings.ToLower(line[1]))
	}
	return ""
}

// WithMinBase returns an issue's text with that commit as its demand, or for "" with none.
// A line that names no commit, such as one that explains the form, is kept.
func WithMinBase(body, commit string) string {
	body = minBaseLine.ReplaceAllStringFunc(body, func(line string) string {
		if MinBase(line) == "" {
			return line
		}
		return ""
	})
	body = strings.TrimLeft(body, "\r\n")
	if commit == "" {
		return body
	}
	return "MIN_BASE_SHA: " + commit + "\n\n" + body
}
