package githubtest

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
)

// This file is the blob storage behind the artifact service, and the faults of both.

const (
	storagePath = "/storage/artifacts/"
	logsPath    = "/storage/logs/"
	// A runner masks this value everywhere in a job's log, so it must be no common word.
	signature = "signature-of-the-stand-in-storage"
)

// The two transfers of an artifact's bytes, for [TransferFault] and [Transfer].
const (
	PutBlob = "PutBlob"
	GetBlob = "GetBlob"
)

type upload struct {
	id        int64
	job       RuntimeJob
	attempt   int
	name      string
	blocks    map[string][]byte
	content   []byte
	finalized bool
}

// Transfer is a request to the artifact service or its storage.
type Transfer struct {
	Call   string // PutBlob, GetBlob, or the name of a twirp call such as "CreateArtifact"
	Name   string // of the artifact; empty in a listing of all
	Status int    // of the answer
}

// TransferFault makes requests to the artifact service or its storage fail. GitHub's JavaScript client tries a request
// again, after seconds, when the status is 429 or 5xx. Any other status, such as 403, fails its step at once.
type TransferFault struct {
	Call        string // as in Transfer; default: any
	Name        string // a pattern as for path.Match; default: any
	Skip        int    // matching requests that pass first
	Times       int    // default 1; negative: without end
	Status      int    // default 503
	AfterEffect bool   // the request is carried out, and only its answer is an error
}

// FailTransfer injects a fault, until Heal.
func (s *Server) FailTransfer(fault TransferFault) {
	defer s.lock()()
	orDefault(&fault.Times, 1)
	orDefault(&fault.Status, http.StatusServiceUnavailable)
	s.results.faults = append(s.results.faults, &fault)
}

// Transfers returns the requests to the artifact service and its storage, in order.
func (s *Server) Transfers() []Transfer {
	defer s.lock()()
	return slices.Clone(s.results.transfers)
}

// transfer serves a request unless a fault takes it, and records it.
func (s *Server) transfer(call, name string, serve func() reply) (answer reply) {
	fault := s.takeTransferFault(call, name)
	if fault == nil || fault.AfterEffect {
		answer = serve()
	}
	if fault != nil {
		answer = twirpError(fault.Status, http.StatusText(fault.Status))
	}
	s.results.transfers = append(s.results.transfers, Transfer{call, name, answer.status})
	return answer
}

func (s *Server) takeTransferFault(call, name string) *TransferFault {
	for _, fault := range s.results.faults {
		matched, _ := path.Match(cmp.Or(fault.Name, "*"), name) // a bad pattern matches nothing
		switch {
		case fault.Times == 0 || !matched || cmp.Or(fault.Call, call) != call:
		case fault.Skip > 0:
			fault.Skip--
		default:
			fault.Times--
			return fault
		}
	}
	return nil
}

func signedBlob(storage string, id int64) string {
	return fmt.Sprintf("%s%d.zip?sig=%s", storage, id, signature)
}

func (s *Server) serveStorage(w http.ResponseWriter, r *http.Request, body []byte) {
	if r.Header.Get("Authorization") != "" {
		s.t.Errorf("githubtest: a token was sent to the blob storage")
	}
	answer := s.answerStorage(r, body)
	content, _ := answer.body.([]byte)
	if strings.HasPrefix(r.URL.Path, storagePath) {
		w.Header().Set("Content-Type", "application/zip")
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(content) // the client may have gone
}

func (s *Server) answerStorage(r *http.Request, body []byte) reply {
	defer s.lock()()
	id := int64(atoi(strings.TrimSuffix(path.Base(r.URL.Path), ".zip")))
	stored := s.findArtifact(id)
	at := slices.IndexFunc(s.results.uploads, func(u *upload) bool { return u.id == id })
	switch {
	case r.URL.Query().Get("sig") != signature:
		return reply{status: http.StatusForbidden}
	case strings.HasPrefix(r.URL.Path, logsPath) && s.live != nil:
		return ok([]byte(s.live.logs[id]))
	case r.Method == http.MethodGet && stored != nil:
		return s.transfer(GetBlob, stored.Name, func() reply { return ok(stored.archive) })
	case r.Method == http.MethodPut && at >= 0:
		target := s.results.uploads[at]
		return s.transfer(PutBlob, target.name, func() reply { return reply{status: target.put(r, body)} })
	default:
		return reply{status: http.StatusNotFound}
	}
}

// put takes Azure's Put Blob, Put Block and Put Block List.
func (u *upload) put(r *http.Request, body []byte) (status int) {
	switch part := r.URL.Query().Get("comp"); {
	case r.ContentLength < 0:
		return http.StatusLengthRequired
	case part == "block":
		u.blocks[r.URL.Query().Get("blockid")] = body
	case part == "blocklist":
		var list struct{ Latest []string }
		if xml.Unmarshal(body, &list) != nil {
			return http.StatusBadRequest
		}
		u.content = slices.Concat(each(list.Latest, func(id string) []byte { return u.blocks[id] })...)
	case r.Header.Get("X-Ms-Blob-Type") != "BlockBlob":
		return http.StatusBadRequest
	default:
		u.content = body
	}
	return http.StatusCreated
}
