package github

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// Artifact is an archive that a run uploaded. It names no attempt or job; of two with one name, the higher ID is the later.
type Artifact struct {
	ID        int64
	Name      string
	Size      int64 // zipped
	Expired   bool
	CreatedAt time.Time

	RunID               int64
	HeadSHA, HeadBranch string
	Fork                bool
}

// ArtifactFilter narrows a list of artifacts. Empty fields match everything.
type ArtifactFilter struct {
	RunID int64
	Name  string // exact
}

// Artifacts lists artifacts, expired ones too. The order is GitHub's: newest first in practice.
func (c *Client) Artifacts(ctx context.Context, filter ArtifactFilter) iter.Seq2[Artifact, error] {
	path := "actions/artifacts"
	if filter.RunID != 0 {
		path = fmt.Sprintf("actions/runs/%d/artifacts", filter.RunID)
	}
	return paged(artifactOf, func(page gh.ListOptions) ([]*gh.Artifact, *gh.Response, error) {
		var answer gh.ArtifactList
		response, err := c.send(ctx, c.api(), http.MethodGet, path+pageQuery(page, map[string]string{"name": filter.Name}), nil, &answer)
		return answer.Artifacts, response, failed(err, readActions, "list artifacts")
	})
}

// Download returns an artifact's files by their paths, in one API request. Neither the archive nor all its files
// together may pass limit bytes (ErrTooLarge). An expired artifact is ErrNotFound, and a damaged or unsafe one ErrBadArchive.
func (c *Client) Download(ctx context.Context, artifactID, limit int64) (map[string][]byte, error) {
	archive, err := c.redirected(ctx, fmt.Sprintf("actions/artifacts/%d/zip", artifactID), limit)
	if err != nil {
		return nil, failed(err, readActions, "download artifact %d", artifactID)
	}
	files, err := unzip(archive, limit)
	if err != nil {
		return nil, &Error{Action: fmt.Sprintf("unpack artifact %d", artifactID), Cause: err}
	}
	return files, nil
}

// IsBadArtifact reports whether a download failed because of the artifact itself, so that another try cannot help.
func IsBadArtifact(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrTooLarge) || errors.Is(err, ErrBadArchive)
}

// redirected fetches what the API keeps on another host.
func (c *Client) redirected(ctx context.Context, path string, limit int64) ([]byte, error) {
	redirect, err := c.send(ctx, c.api(), http.MethodGet, path, nil, nil)
	if redirect == nil || redirect.StatusCode != http.StatusFound {
		return nil, err
	}
	location, err := redirect.Location()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := c.downloads.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, ErrNotFound
	} else if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the download host answered %s", response.Status)
	}
	return readAtMost(response.Body, limit)
}

func artifactOf(a *gh.Artifact) Artifact {
	run := a.GetWorkflowRun()
	return Artifact{
		ID: a.GetID(), Name: a.GetName(), Size: a.GetSizeInBytes(), Expired: a.GetExpired(), CreatedAt: a.GetCreatedAt().Time,
		RunID: run.GetID(), HeadSHA: run.GetHeadSHA(), HeadBranch: run.GetHeadBranch(),
		Fork: run == nil || run.GetHeadRepositoryID() != run.GetRepositoryID(),
	}
}
