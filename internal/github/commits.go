package github

import (
	"context"
	"fmt"
	"iter"
	"net/url"
	"time"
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
	call := apiCall{path: "commits", query: query{"sha": ref}, needs: readContents, action: "list commits"}
	return paged(ctx, c, call, each(commitOf))
}

// Compare compares two commits or branches, in one request.
func (c *Client) Compare(ctx context.Context, base, head string) (Comparison, error) {
	return fetch(ctx, c, apiCall{
		path:  "compare/" + url.QueryEscape(base) + "..." + url.QueryEscape(head),
		needs: readContents, action: fmt.Sprintf("compare %s with %s", head, base),
	}, comparisonOf)
}

type wireComparison struct {
	BehindBy int `json:"behind_by"`
	Commits  []wireCommit
}

func comparisonOf(c wireComparison) Comparison {
	return Comparison{BehindBy: c.BehindBy, Commits: convertAll(commitOf, c.Commits)}
}

type wireCommit struct {
	SHA     string
	URL     string `json:"html_url"`
	Author  wireUser
	Parents []struct{ SHA string }
	Commit  struct {
		Message   string
		Committer struct{ Date time.Time }
	}
}

func commitOf(c wireCommit) Commit {
	return Commit{
		SHA: c.SHA, Message: c.Commit.Message, URL: c.URL, Author: userOf(c.Author),
		Parents:     convertAll(func(parent struct{ SHA string }) string { return parent.SHA }, c.Parents),
		CommittedAt: c.Commit.Committer.Date,
	}
}
