package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzEvent(f *testing.F) {
	f.Add(`{"issue": {}, "comment": {"reactions": {}}, "pull_request": {"labels": [null]}, "workflow_run": {"pull_requests": [null]}, "inputs": {"a": 1}}`)
	f.Fuzz(func(t *testing.T, payload string) {
		for name, whole := range map[string]func(Event) bool{
			"issue_comment":     func(e Event) bool { return e.Issue != nil && e.Comment != nil },
			"pull_request":      func(e Event) bool { return e.PullRequest != nil },
			"workflow_run":      func(e Event) bool { return e.Run != nil },
			"workflow_dispatch": func(e Event) bool { return e.Inputs != nil },
			"merge_group":       func(e Event) bool { return e.PullRequest == nil },
		} {
			if event, err := parseEvent(name, []byte(payload)); err == nil && !whole(event) {
				t.Errorf("%s: %+v", name, event)
			}
		}
	})
}

func FuzzRemote(f *testing.F) {
	f.Add("git@github.com:acme/demo.git")
	f.Add("https://ann:word@git.example:8443/acme/demo/")
	f.Fuzz(func(t *testing.T, remote string) {
		if host, repository, err := parseRemote(remote); err == nil && (host == "" || !strings.Contains(repository, "/")) {
			t.Errorf("%q on %q", repository, host)
		}
	})
}

func TestAHugeEventIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "event.json")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 1<<36)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadEvent(func(string) string { return path }); !errors.Is(err, ErrTooLarge) {
		t.Error(err)
	}
}

func TestAnEndlessListIsRefused(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `</?page=100000>; rel="next"`)
		fmt.Fprint(w, "[{}]")
	}))
	defer server.Close()
	client, err := New(Options{Repository: "acme/demo", APIURL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	items, err := client.Comments(t.Context(), 1)
	if len(items) != maxPages || !errors.Is(err, ErrTooLarge) {
		t.Errorf("%d items, %v", len(items), err)
	}
}
