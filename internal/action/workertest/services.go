package workertest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/testenv"
)

const (
	// App is the login behind the token that actions/create-github-app-token gives.
	App = "acme-ci[bot]"
	// RegistryPassword lets any user pull a private image.
	RegistryPassword = "password-of-the-registry"
)

// services is what a job talks to, besides the REST API and the artifact service.
type services struct {
	project   *Project
	url       string
	serverURL string   // the same, under a name that GitHub's artifact client accepts
	reports   sync.Map // by the job's id
}

func startServices(p *Project) *services {
	s, routes := &services{project: p}, http.NewServeMux()
	routes.HandleFunc("POST /completejob", serveJSON(p, s.completeJob))
	routes.HandleFunc("POST /twirp/{service}/{call}", serveJSON(p, s.results))
	routes.HandleFunc("PUT /blobs/{job}/{name}", s.putBlob)
	routes.HandleFunc("POST /actions/build/{plan}/jobs/{job}/runnerresolve/actions", serveJSON(p, s.resolveActions))
	routes.HandleFunc("GET /tarballs/{owner}/{name}", s.sendAction)
	routes.HandleFunc("POST /app-token", serveJSON(p, s.appToken))
	routes.HandleFunc("GET /registry", s.mayPull)
	routes.Handle("/"+githubtest.Repository+"/", s.git())
	server := httptest.NewServer(routes)
	p.t.Cleanup(server.Close)
	s.url, s.serverURL = server.URL, strings.Replace(server.URL, "127.0.0.1", "github.localhost", 1)
	return s
}

func serveJSON[Request any](p *Project, answer func(*http.Request, Request) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		body, err := io.ReadAll(r.Body)
		if err != nil || !p.ok(json.Unmarshal(body, &request)) {
			return // a worker that is killed may send a part
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer(r, request))
	}
}

func (s *services) expect(jobID string, showSteps func([]github.Step)) *report {
	r := &report{showSteps: showSteps, steps: map[string]github.Step{}, blobs: map[string]string{}}
	s.reports.Store(jobID, r)
	return r
}

func (s *services) update(jobID string, change func(*report)) {
	if found, known := s.reports.Load(jobID); known {
		r := found.(*report)
		r.update(func() { change(r) })
	}
}

func (s *services) completeJob(_ *http.Request, last completion) any {
	s.update(last.JobID, func(r *report) { r.completion = &last })
	return object{}
}

type resultsRequest struct {
	JobID  string `json:"workflow_job_run_backend_id"`
	StepID string `json:"step_backend_id"`
	Steps  []stepUpdate
}

// results takes the worker's calls about steps, logs and summaries.
func (s *services) results(r *http.Request, request resultsRequest) any {
	blob := func(field, name string) object {
		// The worker masks the signature everywhere in the log, so it must be no common word.
		address := fmt.Sprintf("%s/blobs/%s/%s?sig=signature-of-the-logs", s.url, request.JobID, name)
		return object{field: address, "blob_storage_type": "BLOB_STORAGE_TYPE_AZURE", "soft_size_limit": 1 << 20}
	}
	switch r.PathValue("call") {
	case "GetJobLogsSignedBlobURL":
		return blob("logs_url", jobLogBlob)
	case "GetStepLogsSignedBlobURL":
		return blob("logs_url", stepLogBlob+request.StepID)
	case "GetStepSummarySignedBlobURL":
		return blob("summary_url", summaryBlob+request.StepID)
	case "WorkflowStepsUpdate":
		s.update(request.JobID, func(r *report) { r.setSteps(request.Steps, time.Until(s.project.Hub.Now())) })
	}
	return object{"ok": true}
}

// putBlob appends, since the worker sends each blob once, whole or in pieces.
func (s *services) putBlob(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a worker that is killed may send a part
	s.update(r.PathValue("job"), func(job *report) { job.appendTo(r.PathValue("name"), string(body)) })
	w.WriteHeader(http.StatusCreated)
}

func (s *services) resolveActions(_ *http.Request, request struct {
	Actions []struct{ Action, Version string }
}) any {
	found := object{}
	for _, wanted := range request.Actions {
		found[wanted.Action+"@"+wanted.Version] = object{
			"name": wanted.Action, "resolved_name": wanted.Action, "version": wanted.Version,
			"resolved_sha": wanted.Version, "tar_url": s.url + "/tarballs/" + wanted.Action,
		}
	}
	return object{"actions": found}
}

// standIns holds the packed stand-in actions by their folders.
var standIns sync.Map

func (s *services) sendAction(w http.ResponseWriter, r *http.Request) {
	name := path.Join(r.PathValue("owner"), r.PathValue("name"))
	folder := built(name)
	pack := func() (string, error) {
		return output(exec.Command("tar", "-czC", filepath.Dir(folder), filepath.Base(folder)))
	}
	if strings.HasPrefix(PinnedAction, name+"@") {
		folder = s.project.Action
	} else {
		once, _ := standIns.LoadOrStore(folder, sync.OnceValues(pack))
		pack = once.(func() (string, error))
	}
	if _, err := os.Stat(folder); err != nil {
		s.project.ok(fmt.Errorf("the action %s has no stand-in under js/actions", name))
		return
	}
	archive, err := pack()
	s.project.ok(err)
	_, _ = io.WriteString(w, archive) // the worker may have been killed
}

// appToken gives a token with the permissions asked for, or else with all.
func (s *services) appToken(_ *http.Request, permissions []string) any {
	if len(permissions) == 0 {
		permissions = nil
	}
	return object{"token": s.project.Hub.AddToken(App, permissions...), "slug": strings.TrimSuffix(App, "[bot]")}
}

func (s *services) mayPull(w http.ResponseWriter, r *http.Request) {
	image := r.URL.Query().Get("image")
	_, password, _ := r.BasicAuth()
	byToken := strings.HasPrefix(image, "ghcr.io/") && s.project.Hub.Allows(password, "packages: read")
	if strings.Contains(image, "/private/") && password != RegistryPassword && !byToken {
		w.WriteHeader(http.StatusUnauthorized)
	}
}

// git serves the repository as a private one.
func (s *services) git() http.Handler {
	backend := &cgi.Handler{
		Path: testenv.Program(s.project.t, "git"), Root: "/" + githubtest.Repository,
		Args: []string{"-c", "uploadpack.allowAnySHA1InWant=true", "http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + s.project.Root, "GIT_HTTP_EXPORT_ALL=1"},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, token, _ := r.BasicAuth(); !s.project.Hub.Allows(token, "contents: read") {
			http.Error(w, "Repository not found.", http.StatusNotFound)
			return
		}
		backend.ServeHTTP(w, r)
	})
}
