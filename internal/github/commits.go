package github

import (
	"context"
	"iter"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// Commit is a commit.
type Commit struct {
	SHA, Message, URL string
	Author            User // empty if GitHub does not know the address
	Parents           []string
	CommittedAt       time.Time // as the committer claims
}

// Comparison says how a head stands to a base. The head contains the base exactly if BehindBy is 0.
type Comparison struct {
	BehindBy int
	Commits  []Commit // those that only the head has, oldest first; at most 250
}

// Commits lists the history of a commit or branch, newest first; an empty ref is the default branch.
func (c *Client) Commits(ctx context.Context, ref string) iter.Seq2[Commit, error] {
	return paged(commitOf, func(page gh.ListOptions) ([]*gh.RepositoryCommit, *gh.Response, error) {
		commits, response, err := c.api().Repositories.ListCommits(ctx, c.owner, c.name, &gh.CommitsListOptions{SHA: ref, ListOptions: page})
		return commits, response, failed(err, readContents, "list commits")
	})
}

// Compare compares two commits or branches, in one request.
func (c *Client) Compare(ctx context.Context, base, head string) (Comparison, error) {
	answer, _, err := c.api().Repositories.CompareCommits(ctx, c.owner, c.name, base, head, nil)
	if err != nil {
		return Comparison{}, failed(err, readContents, "compare %s with %s", head, base)
	}
	return Comparison{BehindBy: answer.GetBehindBy(), Commits: convertAll(commitOf, answer.Commits)}, nil
}

func commitOf(c *gh.RepositoryCommit) Commit {
	return Commit{
		SHA: c.GetSHA(), Message: c.GetCommit().GetMessage(), URL: c.GetHTMLURL(), Author: userOf(c.GetAuthor()),
		Parents: convertAll((*gh.Commit).GetSHA, c.Parents), CommittedAt: c.GetCommit().GetCommitter().GetDate().Time,
	}
}
