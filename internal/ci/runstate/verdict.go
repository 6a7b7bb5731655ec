package runstate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/text/textfile"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

const (
	// MaxVerdictSize is the largest verdict artifact that is read, in bytes, zipped or not.
	MaxVerdictSize    = 16 << 20
	maxVerdictObjects = 250_000
)

// ErrBadVerdict is the cause when a verdict artifact has expired, is too large or damaged, or is not its run's.
var ErrBadVerdict = errors.New("unusable verdict")

// VerdictOf returns the verdict of the run's latest attempt, or nil if that has none that can be used.
// It makes no request for a workflow that is not shardline's. See [Download] for how far it can be trusted.
func VerdictOf(ctx context.Context, client *github.Client, run github.Run) (*shards.Verdict, error) {
	if PipelineOf(run) == "" {
		return nil, nil
	}
	newest, err := VerdictArtifact(ctx, client, run)
	if err != nil || newest.ID == 0 {
		return nil, err
	}
	verdict, err := Download(ctx, client, run, newest)
	if errors.Is(err, ErrBadVerdict) {
		return nil, nil
	}
	return verdict, err
}

// VerdictArtifact returns the artifact with the verdict of the run's latest attempt. Its ID is 0 if there is none.
func VerdictArtifact(ctx context.Context, client *github.Client, run github.Run) (github.Artifact, error) {
	filter := github.ArtifactFilter{RunID: run.ID, Name: workflows.VerdictArtifact(run.Attempt)}
	artifacts, err := github.Collect(client.Artifacts(ctx, filter))
	artifacts = slices.DeleteFunc(artifacts, func(a github.Artifact) bool { return a.Name != filter.Name })
	if err != nil || len(artifacts) == 0 {
		return github.Artifact{}, err
	}
	return slices.MinFunc(artifacts, github.NewestFirst), nil
}

// Download reads a verdict artifact of the run, in one request. The code under test could have written it: its text
// is untrusted, and only the run's own conclusion says that a run is green. It cannot speak for another commit or
// pipeline, since those fields are GitHub's: a pull request's verdict gets the head, in place of the merge commit.
func Download(
	ctx context.Context, client *github.Client, run github.Run, artifact github.Artifact,
) (*shards.Verdict, error) {
	if artifact.Expired || artifact.Size > MaxVerdictSize {
		return nil, fmt.Errorf("%w: artifact %d has expired or is too large", ErrBadVerdict, artifact.ID)
	}
	files, err := client.Download(ctx, artifact.ID, MaxVerdictSize)
	if err != nil && !github.IsBadArtifact(err) {
		return nil, err
	}
	var verdict *shards.Verdict
	if err == nil {
		verdict, err = parse(files[workflows.VerdictFile], run)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: artifact %d: %w", ErrBadVerdict, artifact.ID, err)
	}
	return verdict, nil
}

func parse(text []byte, run github.Run) (*shards.Verdict, error) {
	if err := textfile.LimitJSON(text, maxVerdictObjects); err != nil {
		return nil, err
	}
	verdict, err := shards.ParseVerdict(text)
	if err != nil {
		return nil, err
	}
	commit := run.HeadSHA
	if request, asked := TestsRequestOf(run); asked {
		commit = request.Commit
	}
	if run.Event != "pull_request" && verdict.Commit != commit {
		return nil, errors.New("it is of another commit than its run")
	}
	verdict.Commit, verdict.Pipeline = commit, PipelineOf(run)
	return verdict, nil
}
