package githubtest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/github"
)

const retention = 90 * 24 * time.Hour

type artifact struct {
	github.Artifact
	attempt int
	archive []byte
}

// Upload adds an artifact to a run's latest attempt, and fails the test where GitHub would refuse it.
func (s *Server) Upload(runID int64, name string, files Files) github.Artifact {
	s.t.Helper()
	uploaded, err := s.UploadArchive(runID, name, Zip(files))
	if err != nil {
		s.t.Fatalf("githubtest: %v", err)
	}
	return uploaded
}

// UploadArchive is like Upload for any bytes, and returns GitHub's refusal of a name that is invalid or taken.
func (s *Server) UploadArchive(runID int64, name string, archive []byte) (github.Artifact, error) {
	defer s.lock()()
	return s.addArtifact(s.mustRun(runID), name, archive)
}

func validArtifactName(name string) bool {
	return name != "" && !strings.ContainsAny(name, "\":<>|*?\\/\r\n")
}

func (s *Server) artifactNameTaken(r *run, name string) bool {
	return slices.ContainsFunc(s.artifacts, func(a *artifact) bool {
		return a.RunID == r.ID && a.Name == name && (a.attempt == r.Attempt || s.quirks.DuplicateArtifactRefused)
	})
}

func (s *Server) addArtifact(r *run, name string, archive []byte) (github.Artifact, error) {
	runID := r.ID
	if !validArtifactName(name) {
		return github.Artifact{}, fmt.Errorf("the artifact name %q is not valid", name)
	}
	if s.artifactNameTaken(r, name) {
		return github.Artifact{}, fmt.Errorf("run %d already has an artifact named %q", runID, name)
	}
	added := &artifact{attempt: r.Attempt, archive: archive, Artifact: github.Artifact{
		ID: s.nextArtifactID(), Name: name, Size: int64(len(archive)), CreatedAt: s.now,
		RunID: runID,
	}}
	s.artifacts = append(s.artifacts, added)
	return added.Artifact, nil
}

// nextArtifactID rises from one hour to the next, and falls within each. GitHub's ids follow time only as roughly.
func (s *Server) nextArtifactID() int64 {
	const perHour = 1 << 24
	return s.now.Unix()/3600*perHour - s.nextID()
}

// Expire ends an artifact's retention, as 90 days do.
func (s *Server) Expire(artifactID int64) {
	defer s.lock()()
	must(s, s.findArtifact(artifactID), "artifact", artifactID).Expired = true
}

// Zip returns an archive of the files, whatever their names.
func Zip(files Files) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name}
		if len(files[name]) > 64<<10 { // for a small file, setting up the compressor would be most of the cost
			header.Method = zip.Deflate
		}
		if entry, err := writer.CreateHeader(header); err == nil {
			_, _ = io.WriteString(entry, files[name]) // memory takes it
		}
	}
	_ = writer.Close()
	return archive.Bytes()
}

func (s *Server) findArtifact(id int64) *artifact {
	if i := slices.IndexFunc(s.artifacts, func(a *artifact) bool { return a.ID == id }); i >= 0 {
		return s.artifacts[i]
	}
	return nil
}

func (s *Server) expired(a *artifact) bool { return a.Expired || s.now.Sub(a.CreatedAt) > retention }

func (c *call) listAllArtifacts() reply { return c.listArtifacts(nil) }

func (c *call) listArtifacts(of *run) reply {
	name := c.query.Get("name")
	var found []*artifact
	for _, a := range c.artifacts {
		if (of == nil || a.RunID == of.ID) && (name == "" || a.Name == name) {
			found = append(found, a)
		}
	}
	slices.SortFunc(found, func(a, b *artifact) int { return cmp.Compare(b.ID, a.ID) })
	if c.quirks.OldestFirst {
		slices.Reverse(found)
	}
	return ok(object{"total_count": len(found), "artifacts": page(c, found, func(a *artifact) object {
		return c.view.artifact(a.Artifact, c.expired(a), c.runs[a.RunID].Run)
	})})
}

func (c *call) redirectToArchive() reply {
	a := c.findArtifact(c.number(0))
	if a == nil {
		return notFound()
	}
	if c.expired(a) {
		return refuse(http.StatusGone, "Artifact has expired")
	}
	host := "http://" + downloadHost
	if !c.view.lean {
		host = c.downloadURL()
	}
	c.header.Set("Location", fmt.Sprintf("%s/archive?id=%d&until=%d", host, a.ID, c.now.Add(time.Minute).Unix()))
	return reply{status: http.StatusFound}
}

func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Errorf("githubtest: a token was sent to the download host")
	}
	unlock := s.lock()
	a, now := s.findArtifact(int64(atoi(r.URL.Query().Get("id")))), s.now
	unlock()
	if a == nil || now.Unix() > int64(atoi(r.URL.Query().Get("until"))) {
		http.Error(w, "the signature has expired", http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Type", "application/zip")
	_, _ = w.Write(a.archive) // the client may stop at its limit
}
