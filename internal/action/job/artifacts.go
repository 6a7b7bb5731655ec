package job

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing/fstest"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	artifactServicePath = "/twirp/github.actions.results.api.v1.ArtifactService/"
	// artifactFormat is the one that actions/upload-artifact has used for a zip archive since its version 4.
	artifactFormat  = 4
	artifactTimeout = 20 * time.Second // for each try
	maxAnswerSize   = 1 << 20
)

// ArtifactService is the service behind actions/upload-artifact, called as @actions/artifact does. It lets a step
// upload while it is running, and does not count against the REST API's rate limit. GitHub does not document it,
// so no verdict may depend on it.
type ArtifactService struct {
	address, token string
	runID, jobID   string // the service's own ids
	client         *retryablehttp.Client
}

// ArtifactService returns nil if the workflow has not given this step the service's address and token.
func (j *Job) ArtifactService() (*ArtifactService, error) {
	address := j.action.Getenv("ACTIONS_RESULTS_URL")
	token := j.action.Getenv("ACTIONS_RUNTIME_TOKEN")
	if address == "" || token == "" {
		return nil, nil
	}
	runID, jobID, err := idsInToken(token)
	if err != nil {
		return nil, err
	}
	client := retryablehttp.NewClient()
	client.Logger = nil
	client.RetryMax = 2
	client.HTTPClient.Timeout = artifactTimeout
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	address = strings.TrimRight(address, "/") + artifactServicePath
	return &ArtifactService{address: address, token: token, runID: runID, jobID: jobID, client: client}, nil
}

// idsInToken reads the scope "Actions.Results:RUN:JOB" of a JWT. The service checks the signature.
func idsInToken(token string) (runID, jobID string, err error) {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	var claims struct {
		Scopes string `json:"scp"`
	}
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if err == nil && json.Unmarshal(text, &claims) == nil {
		for scope := range strings.FieldsSeq(claims.Scopes) {
			parts := strings.Split(scope, ":")
			if len(parts) == 3 && parts[0] == "Actions.Results" {
				return parts[1], parts[2], nil
			}
		}
	}
	return "", "", errors.New("ACTIONS_RUNTIME_TOKEN names no run and job")
}

// Exists reports whether any job of the run has uploaded an artifact of that name.
func (s *ArtifactService) Exists(ctx context.Context, name string) (bool, error) {
	var answer struct{ Artifacts []struct{ Name string } }
	err := s.call(ctx, "ListArtifacts", map[string]any{"name_filter": name}, &answer)
	for _, artifact := range answer.Artifacts {
		if artifact.Name == name {
			return true, nil
		}
	}
	return false, err
}

// Upload makes an artifact of one file. A name can be used once, also if the upload fails.
func (s *ArtifactService) Upload(ctx context.Context, name, file string, content []byte) error {
	archive, err := zipOneFile(file, content)
	if err != nil {
		return err
	}
	// The JSON of a protobuf message may spell a name in either way.
	var created struct {
		URL      string `json:"signed_upload_url"`
		CamelURL string `json:"signedUploadUrl"`
	}
	err = s.call(ctx, "CreateArtifact", map[string]any{"name": name, "version": artifactFormat}, &created)
	if err != nil {
		return err
	}
	header := http.Header{"Content-Type": {"application/zip"}, "X-Ms-Blob-Type": {"BlockBlob"}}
	if _, err := s.send(ctx, http.MethodPut, created.URL+created.CamelURL, header, archive); err != nil {
		return fmt.Errorf("storing %s: %w", name, err)
	}
	var finalized struct{ OK bool }
	err = s.call(ctx, "FinalizeArtifact", map[string]any{
		"name": name, "size": strconv.Itoa(len(archive)), "hash": fmt.Sprintf("sha256:%x", sha256.Sum256(archive)),
	}, &finalized)
	if err == nil && !finalized.OK {
		return fmt.Errorf("the artifact service did not accept %s", name)
	}
	return err
}

// Delete removes an artifact that this job has uploaded.
func (s *ArtifactService) Delete(ctx context.Context, name string) error {
	return s.call(ctx, "DeleteArtifact", map[string]any{"name": name}, &struct{}{})
}

func (s *ArtifactService) call(ctx context.Context, method string, fields map[string]any, answer any) error {
	message := map[string]any{"workflow_run_backend_id": s.runID, "workflow_job_run_backend_id": s.jobID}
	maps.Copy(message, fields)
	body, _ := json.Marshal(message) // it holds only strings and numbers
	header := http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + s.token}}
	text, err := s.send(ctx, http.MethodPost, s.address+method, header, body)
	if err == nil {
		err = json.Unmarshal(text, answer)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

func (s *ArtifactService) send(
	ctx context.Context, method, address string, header http.Header, body []byte,
) ([]byte, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header = header
	response, err := s.client.Do(request)
	if response == nil {
		return nil, withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, errors.New(response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
}

// withoutURL keeps the signature of an upload's address out of the log.
func withoutURL(err error) error {
	if urlErr, found := errors.AsType[*url.Error](err); found {
		return urlErr.Err
	}
	return err
}

func zipOneFile(name string, content []byte) ([]byte, error) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	err := errors.Join(writer.AddFS(fstest.MapFS{name: {Data: content, Mode: 0o644}}), writer.Close())
	return archive.Bytes(), err
}
