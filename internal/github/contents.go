package github

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// TreeFile is a regular file of a commit.
type TreeFile struct {
	Path    string
	BlobSHA string
	Size    int64
}

// File returns a file of at most limit bytes as a commit, branch or tag has it; an empty ref is the default branch.
// A pull request's commits can be read here even if it comes from a fork. A directory is ErrNotFound.
func (c *Client) File(ctx context.Context, path, ref string, limit int64) ([]byte, error) {
	content, err := c.contentsEntry(ctx, path, ref)
	var data []byte
	switch {
	case err != nil:
	case int64(content.GetSize()) > limit:
		err = tooLarge(limit)
	case content.GetEncoding() == "none": // over 1 MB
		return c.Blob(ctx, content.GetSHA(), limit)
	default:
		var text string
		text, err = content.GetContent()
		data = []byte(text)
	}
	return data, failed(err, readContents, "read %s", path)
}

// contentsEntry stands in for go-github's GetContents, which refuses names such as a..b.py.
func (c *Client) contentsEntry(ctx context.Context, path, ref string) (*gh.RepositoryContent, error) {
	notAFile := fmt.Errorf("%w: that is not the path of a file in the repository", ErrNotFound)
	if !fs.ValidPath(path) {
		return nil, notAFile
	}
	address := "contents/" + escapeSegments(path)
	if ref != "" {
		address += "?ref=" + url.QueryEscape(ref)
	}
	var answer json.RawMessage
	if _, err := c.send(ctx, c.api(), http.MethodGet, address, nil, &answer); err != nil {
		return nil, err
	}
	var content gh.RepositoryContent
	if json.Unmarshal(answer, &content) != nil || content.GetType() != "file" { // a directory comes as a list
		return nil, notAFile
	}
	return &content, nil
}

// Tree returns every regular file of a commit or branch, in one request. A tree that GitHub cuts off is ErrTooLarge.
func (c *Client) Tree(ctx context.Context, ref string) ([]TreeFile, error) {
	tree, _, err := c.api().Git.GetTree(ctx, c.owner, c.name, url.PathEscape(ref), true)
	if tree.GetTruncated() {
		err = fmt.Errorf("%w: GitHub lists at most 100,000 entries or 7 MB", ErrTooLarge)
	}
	if err != nil {
		return nil, failed(err, readContents, "list the files of %s", ref)
	}
	var files []TreeFile
	for _, entry := range tree.Entries {
		if strings.HasPrefix(entry.GetMode(), "100") { // not a directory, link or submodule
			files = append(files, TreeFile{Path: entry.GetPath(), BlobSHA: entry.GetSHA(), Size: int64(entry.GetSize())})
		}
	}
	return files, nil
}

// Blob returns the content, of at most limit bytes, that a TreeFile or ChangedFile names.
func (c *Client) Blob(ctx context.Context, sha string, limit int64) ([]byte, error) {
	blob, _, err := c.api().Git.GetBlob(ctx, c.owner, c.name, url.PathEscape(sha))
	var data []byte
	if err == nil {
		data, err = readAtMost(base64.NewDecoder(base64.StdEncoding, strings.NewReader(blob.GetContent())), limit)
	}
	return data, failed(err, readContents, "read blob %s", sha)
}

func escapeSegments(path string) string {
	return strings.ReplaceAll(url.PathEscape(path), "%2F", "/")
}
