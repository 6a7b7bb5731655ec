package githubtest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/shardline/shardline/internal/github"
)

// This file is the artifact service that a job finds in ACTIONS_RESULTS_URL: twirp calls in JSON.

const artifactService = "/twirp/github.actions.results.api.v1.ArtifactService/"

// results is the state of the artifact service and its storage.
type results struct {
	url       func() string
	jobs      map[string]RuntimeJob // by token
	uploads   []*upload
	faults    []*TransferFault
	transfers []Transfer
}

// RuntimeJob is a job as the artifact service knows it.
type RuntimeJob struct {
	Token        string // for ACTIONS_RUNTIME_TOKEN: a JWT whose claim "scp" holds the two ids
	RunBackendID string // the same in all attempts of a run
	JobBackendID string
	runID        int64
}

// ResultsURL returns the artifact service's address on loopback, as ACTIONS_RESULTS_URL has it.
func (s *Server) ResultsURL() string { return s.results.url() + "/" }

// RuntimeToken returns an ACTIONS_RUNTIME_TOKEN for a new job of a run.
func (s *Server) RuntimeToken(runID int64) string { return s.AddRuntimeJob(runID).Token }

// AddRuntimeJob lets a new job of a run use the artifact service.
func (s *Server) AddRuntimeJob(runID int64) RuntimeJob {
	defer s.lock()()
	job := RuntimeJob{RunBackendID: backendID(s.mustRun(runID).ID), JobBackendID: backendID(s.nextID()), runID: runID}
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	claims := fmt.Sprintf(`{"scp":"Actions.ExampleScope Actions.Results:%s:%s"}`, job.RunBackendID, job.JobBackendID)
	job.Token = encode(`{"typ":"JWT","alg":"none"}`) + "." + encode(claims) + "." + encode("unsigned")
	s.results.jobs[job.Token] = job
	return job
}

func backendID(id int64) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", id) }

// resultsCall is one twirp call, served under the Server's lock.
type resultsCall struct {
	*Server
	job     RuntimeJob
	fields  map[string]string
	storage string // the address of the blobs
}

var resultsCalls = map[string]func(*resultsCall) reply{
	"CreateArtifact":       (*resultsCall).create,
	"FinalizeArtifact":     (*resultsCall).finalize,
	"ListArtifacts":        (*resultsCall).list,
	"GetSignedArtifactURL": (*resultsCall).signedURL,
	"DeleteArtifact":       (*resultsCall).remove,
}

func (s *Server) serveResults(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	if strings.HasPrefix(r.URL.Path, storagePath) || strings.HasPrefix(r.URL.Path, logsPath) {
		s.serveStorage(w, r, body)
		return
	}
	answer := s.answerResults(r, body)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.status)
	_ = json.NewEncoder(w).Encode(answer.body) // the client may have gone
}

func (s *Server) answerResults(r *http.Request, body []byte) reply {
	defer s.lock()()
	method := strings.TrimPrefix(r.URL.Path, artifactService)
	serve := resultsCalls[method]
	job, known := s.results.jobs[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	fields, err := protobufFields(body)
	switch {
	case serve == nil || r.Method != http.MethodPost:
		return twirpError(http.StatusNotFound, "no handler for "+r.Method+" "+r.URL.Path)
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		return twirpError(http.StatusNotFound, "unexpected Content-Type")
	case !known:
		return twirpError(http.StatusUnauthorized, "the token is not valid")
	case err != nil:
		return twirpError(http.StatusBadRequest, "the json request could not be decoded")
	case fields["workflowrunbackendid"] != job.RunBackendID || fields["workflowjobrunbackendid"] == "":
		return twirpError(http.StatusForbidden, "the token is not for this run")
	}
	c := &resultsCall{Server: s, job: job, fields: fields, storage: "http://" + r.Host + storagePath}
	return s.transfer(method, fields["name"]+fields["namefilter"], func() reply { return serve(c) })
}

// protobufFields reads a flat message. Protobuf's JSON takes a name in snake_case or camelCase, so names come back in
// lower case with no underscores, and it takes a 64-bit number with or without quotes, so values come back as text.
func protobufFields(body []byte) (map[string]string, error) {
	var message map[string]json.RawMessage
	if err := json.Unmarshal(body, &message); err != nil {
		return nil, err
	}
	fields := map[string]string{}
	for name, raw := range message {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			if _, err := strconv.ParseInt(string(raw), 10, 64); err != nil {
				return nil, err
			}
			text = string(raw)
		}
		fields[strings.ToLower(strings.ReplaceAll(name, "_", ""))] = text
	}
	return fields, nil
}

func twirpError(status int, message string) reply {
	code, known := map[int]string{
		http.StatusBadRequest: "invalid_argument", http.StatusUnauthorized: "unauthenticated",
		http.StatusForbidden: "permission_denied", http.StatusNotFound: "not_found",
		http.StatusConflict: "already_exists", http.StatusTooManyRequests: "resource_exhausted",
	}[status]
	if !known {
		code = "unavailable"
	}
	return reply{status, object{"code": code, "msg": message}}
}

func (c *resultsCall) create() reply {
	name, r := c.fields["name"], c.runs[c.job.runID]
	unfinished := slices.ContainsFunc(c.results.uploads, func(u *upload) bool {
		return u.job.runID == r.ID && u.attempt == r.Attempt && u.name == name && !u.finalized
	})
	switch {
	case !validArtifactName(name) || atoi(c.fields["version"]) < 4:
		return twirpError(http.StatusBadRequest, "the name or the version is not valid")
	case c.artifactNameTaken(r, name), unfinished && c.quirks.UnfinishedUploadKeepsName:
		return twirpError(http.StatusConflict, "an artifact with this name already exists on the workflow run")
	}
	added := &upload{id: c.nextID(), job: c.job, attempt: r.Attempt, name: name, blocks: map[string][]byte{}}
	c.results.uploads = append(c.results.uploads, added)
	return ok(object{"ok": true, "signed_upload_url": signedBlob(c.storage, added.id)})
}

func (c *resultsCall) finalize() reply {
	var found *upload
	for _, u := range c.results.uploads {
		if u.job == c.job && u.name == c.fields["name"] && !u.finalized {
			found = u
		}
	}
	if found == nil || found.content == nil {
		return twirpError(http.StatusNotFound, "artifact not found")
	}
	hash := c.fields["hash"]
	if atoi(c.fields["size"]) != len(found.content) || hash != "" && hash != digest(found.content) {
		return twirpError(http.StatusBadRequest, "the size or the hash is not that of the upload")
	}
	added, err := c.addArtifact(c.runs[c.job.runID], found.name, found.content)
	if err != nil {
		return twirpError(http.StatusConflict, err.Error())
	}
	found.finalized = true
	return ok(object{"ok": true, "artifact_id": fmt.Sprint(added.ID)})
}

func digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// named returns the run's artifacts of a name, or with "" all, oldest first.
func (c *resultsCall) named(name string) []*artifact {
	return slices.DeleteFunc(slices.Clone(c.artifacts), func(a *artifact) bool {
		return a.RunID != c.job.runID || name != "" && a.Name != name || c.expired(a)
	})
}

func (c *resultsCall) list() reply {
	found := slices.DeleteFunc(c.named(c.fields["namefilter"]), func(a *artifact) bool {
		return c.fields["idfilter"] != "" && c.fields["idfilter"] != fmt.Sprint(a.ID)
	})
	return ok(object{"artifacts": each(found, func(a *artifact) object {
		return object{
			"workflow_run_backend_id": c.job.RunBackendID, "workflow_job_run_backend_id": backendID(a.ID),
			"database_id": fmt.Sprint(a.ID), "name": a.Name, "size": fmt.Sprint(a.Size),
			"created_at": timeOrNull(a.CreatedAt), "digest": digest(a.archive),
		}
	})})
}

// meant finds an artifact by its name and by the job id that ListArtifacts gave for it, or else by the caller's own.
func (c *resultsCall) meant() *artifact {
	jobID := c.fields["workflowjobrunbackendid"]
	own := slices.ContainsFunc(c.results.uploads, func(u *upload) bool {
		return u.job.JobBackendID == jobID && u.name == c.fields["name"] && u.finalized
	})
	for _, a := range slices.Backward(c.named(c.fields["name"])) {
		if own || backendID(a.ID) == jobID {
			return a
		}
	}
	return nil
}

func (c *resultsCall) signedURL() reply {
	found := c.meant()
	if found == nil {
		return twirpError(http.StatusNotFound, "artifact not found")
	}
	return ok(object{"signed_url": signedBlob(c.storage, found.ID)})
}

func (c *resultsCall) remove() reply {
	found := c.meant()
	if found == nil {
		return twirpError(http.StatusNotFound, "artifact not found")
	}
	c.artifacts = slices.DeleteFunc(c.artifacts, func(a *artifact) bool { return a == found })
	return ok(object{"ok": true, "artifact_id": fmt.Sprint(found.ID)})
}

// Artifacts returns a run's artifacts, oldest first.
func (s *Server) Artifacts(runID int64) []github.Artifact {
	defer s.lock()()
	c := &resultsCall{Server: s, job: RuntimeJob{runID: runID}}
	return each(c.named(""), func(a *artifact) github.Artifact { return a.Artifact })
}

// Archive returns the bytes of a run's newest artifact of a name, or nil.
func (s *Server) Archive(runID int64, name string) []byte {
	defer s.lock()()
	for _, a := range slices.Backward(s.artifacts) {
		if a.RunID == runID && a.Name == name {
			return a.archive
		}
	}
	return nil
}
