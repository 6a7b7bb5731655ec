package github_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

const downloadLimit = 2 << 20

func download(t *testing.T, archive []byte) (map[string][]byte, error) {
	hub := githubtest.New(t)
	artifact := value(hub.UploadArchive(hub.AddRun(github.Run{}).ID, "journal", archive))
	return hub.Client().Download(t.Context(), artifact.ID, downloadLimit)
}

// rawZip gives each entry the content "text", whatever its header says.
func rawZip(headers ...zip.FileHeader) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, header := range headers {
		header.CompressedSize64 = 4
		value(value(writer.CreateRaw(&header)).Write([]byte("text")))
	}
	writer.Close()
	return archive.Bytes()
}

func TestHostileArchives(t *testing.T) {
	crowd := files{}
	for i := range github.MaxArchiveEntries + 1 {
		crowd[fmt.Sprint(i)] = ""
	}
	plain := zip.FileHeader{Name: "a", UncompressedSize64: 4}
	link := plain
	link.SetMode(fs.ModeSymlink)
	half := strings.Repeat("0", downloadLimit/2+1)
	for name, test := range map[string]struct {
		archive []byte
		cause   error
	}{
		"no zip":          {[]byte("text"), github.ErrBadArchive},
		"parent":          {githubtest.Zip(files{"a/../../b": ""}), github.ErrBadArchive},
		"absolute":        {githubtest.Zip(files{"/b": ""}), github.ErrBadArchive},
		"backslash":       {githubtest.Zip(files{`..\b`: ""}), github.ErrBadArchive},
		"link":            {rawZip(link), github.ErrBadArchive},
		"one name twice":  {rawZip(plain, plain), github.ErrBadArchive},
		"understated":     {rawZip(zip.FileHeader{Name: "a", UncompressedSize64: 1}), github.ErrBadArchive},
		"large unpacked":  {githubtest.Zip(files{"a": half, "b": half}), github.ErrTooLarge},
		"large as packed": {make([]byte, downloadLimit+1), github.ErrTooLarge},
		"many entries":    {githubtest.Zip(crowd), github.ErrTooLarge},
	} {
		t.Run(name, func(t *testing.T) { fails(t, errorOf(download(t, test.archive)), test.cause) })
	}
	same(t, value(download(t, rawZip(plain))), map[string][]byte{"a": []byte("text")})
}

func TestFailedDownloads(t *testing.T) {
	w := populate(t)
	artifact := w.Upload(w.run.ID, "journal", nil)
	err := errorOf(clientThrough(func(r *http.Request) (*http.Response, error) {
		if r.URL.Host != "api.github.invalid" {
			return nil, errors.New("connection reset")
		}
		return w.RoundTrip(r)
	}).Download(t.Context(), artifact.ID, downloadLimit))
	fails(t, err, github.ErrUnavailable, "connection reset")
	if strings.Contains(err.Error(), "until=") {
		t.Errorf("the error shows the signed address: %v", err)
	}
	w.Expire(artifact.ID)
	fails(t, errorOf(w.Client().Download(t.Context(), artifact.ID, downloadLimit)), github.ErrNotFound, "expired")
}

func FuzzDownload(f *testing.F) {
	f.Add(githubtest.Zip(files{"a/b": "text", "c/": ""}))
	f.Fuzz(func(t *testing.T, archive []byte) {
		unpacked, _ := download(t, archive)
		total := 0
		for name, content := range unpacked {
			if total += len(content); total > downloadLimit || !filepath.IsLocal(name) {
				t.Errorf("unpacked %q, %d bytes in all", name, total)
			}
		}
	})
}
