package github

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func TestTheAnswersUsedLeastLatelyAreForgotten(t *testing.T) {
	var repeated []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") != "" {
			repeated = append(repeated, r.URL.Path)
		}
		w.Header().Set("ETag", `"1"`)
		_, _ = io.WriteString(w, strings.Repeat("x", 10))
	}))
	client := &http.Client{Transport: newConditional(server.Client().Transport, 25)}
	for _, path := range []string{"/a", "/b", "/a", "/c", "/a", "/b"} {
		response, err := client.Get(server.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	server.Close()
	if want := []string{"/a", "/a"}; !slices.Equal(repeated, want) {
		t.Errorf("asked conditionally for %v, want %v", repeated, want)
	}
}
