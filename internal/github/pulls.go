package github

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// PullRequest is a pull request as it stood when it was read.
type PullRequest struct {
	Number      int
	Title, URL  string
	Author      User
	Open, Draft bool
	Conflicting bool // known only to Client.PullRequest, and only once GitHub has tried the merge
	Labels      []string

	HeadSHA, HeadBranch string
	HeadRepository      string // owner/name; empty if the fork was deleted
	Fork                bool
	BaseSHA, BaseBranch string
	MergeSHA            string // the test merge while open; once merged, the commit on the base branch

	CreatedAt, UpdatedAt, ClosedAt, MergedAt time.Time // zero where it has not happened
}

// HasLabel ignores letter case, as GitHub does.
func (p PullRequest) HasLabel(name string) bool {
	return slices.ContainsFunc(p.Labels, func(label string) bool { return strings.EqualFold(label, name) })
}

// PullFilter narrows a list of pull requests.
type PullFilter struct {
	State string // "open" (the default), "closed" or "all"
	Head  string // owner:branch, as from Run.Head
}

// ChangedFile is one file of a difference.
type ChangedFile struct {
	Path         string
	PreviousPath string // if renamed
	Status       string // "added", "removed", "modified", "renamed"...
	BlobSHA      string
}

// MaxPullFiles is where GitHub cuts off the files of a pull request.
const MaxPullFiles = 3000

// PullRequest returns one pull request.
func (c *Client) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	pull, _, err := c.api().PullRequests.Get(ctx, c.owner, c.name, number)
	if err != nil {
		return PullRequest{}, failed(err, readPulls, "read pull request #%d", number)
	}
	return pullOf(pull), nil
}

// PullRequests lists pull requests, the last updated first. For those closed lately, stop at the first old UpdatedAt.
func (c *Client) PullRequests(ctx context.Context, filter PullFilter) iter.Seq2[PullRequest, error] {
	return paged(pullOf, func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		pulls, response, err := c.api().PullRequests.List(ctx, c.owner, c.name, &gh.PullRequestListOptions{
			State: cmp.Or(filter.State, "open"), Head: filter.Head, Sort: "updated", Direction: "desc", ListOptions: page,
		})
		return pulls, response, failed(err, readPulls, "list pull requests")
	})
}

// PullFiles returns the files that a pull request changes. A list of MaxPullFiles may be incomplete.
func (c *Client) PullFiles(ctx context.Context, number int) ([]ChangedFile, error) {
	return Collect(paged(changedFileOf, func(page gh.ListOptions) ([]*gh.CommitFile, *gh.Response, error) {
		files, response, err := c.api().PullRequests.ListFiles(ctx, c.owner, c.name, number, &page)
		return files, response, failed(err, readPulls, "list the files of pull request #%d", number)
	}))
}

// AddLabels adds labels to a pull request. Added with a workflow's token, they start no workflow.
func (c *Client) AddLabels(ctx context.Context, number int, labels ...string) error {
	_, _, err := c.api().Issues.AddLabelsToIssue(ctx, c.owner, c.name, number, labels)
	return failed(err, writePulls, "label #%d", number)
}

func pullOf(p *gh.PullRequest) PullRequest {
	head, base := p.GetHead(), p.GetBase()
	return PullRequest{
		Number: p.GetNumber(), Title: p.GetTitle(), URL: p.GetHTMLURL(), Author: userOf(p.GetUser()),
		Open: p.GetState() == "open", Draft: p.GetDraft(),
		Conflicting: p.GetMergeableState() == "dirty" || p.Mergeable != nil && !*p.Mergeable,
		Labels:      convertAll((*gh.Label).GetName, p.Labels),
		HeadSHA:     head.GetSHA(), HeadBranch: head.GetRef(), HeadRepository: head.GetRepo().GetFullName(),
		Fork:    isFork(head.GetRepo(), base.GetRepo()),
		BaseSHA: base.GetSHA(), BaseBranch: base.GetRef(), MergeSHA: p.GetMergeCommitSHA(),
		CreatedAt: p.GetCreatedAt().Time, UpdatedAt: p.GetUpdatedAt().Time, ClosedAt: p.GetClosedAt().Time, MergedAt: p.GetMergedAt().Time,
	}
}

func changedFileOf(f *gh.CommitFile) ChangedFile {
	return ChangedFile{Path: f.GetFilename(), PreviousPath: f.GetPreviousFilename(), Status: f.GetStatus(), BlobSHA: f.GetSHA()}
}
