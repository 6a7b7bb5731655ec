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

	"github.com/shardline/shardline/internal/textfile"
)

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
		return c.blob(ctx, content.GetSHA(), limit)
	default:
		var text string
		text, err = content.GetContent()
		data = []byte(text)
	}
	return data, failed(err, readContents, "read %s", path)
}

// TextFile is like [Client.File] on the default branch, and decodes the text as [textfile.Read] does a local file's.
func (c *Client) TextFile(ctx context.Context, path string, limit int64) ([]byte, error) {
	raw, err := c.File(ctx, path, "", limit)
	if err != nil {
		return nil, err
	}
	return textfile.Decode(raw)
}

// contentsEntry stands in for go-github's GetContents, which refuses names such as a..b.py.
func (c *Client) contentsEntry(ctx context.Context, path, ref string) (*gh.RepositoryContent, error) {
	notAFile := fmt.Errorf("%w: that is not the path of a file in the repository", ErrNotFound)
	if !fs.ValidPath(path) {
		return nil, notAFile
	}
	address := "contents/" + strings.ReplaceAll(url.PathEscape(path), "%2F", "/")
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

func (c *Client) blob(ctx context.Context, sha string, limit int64) ([]byte, error) {
	blob, _, err := c.api().Git.GetBlob(ctx, c.owner, c.name, url.PathEscape(sha))
	var data []byte
	if err == nil {
		data, err = readAtMost(base64.NewDecoder(base64.StdEncoding, strings.NewReader(blob.GetContent())), limit)
	}
	return data, failed(err, readContents, "read blob %s", sha)
}
