package github

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"strings"

	"github.com/shardline/shardline/internal/text/textfile"
)

// File returns a file of at most limit bytes as a commit, branch or tag has it; an empty ref is the default branch.
// A pull request's commits can be read here even if it comes from a fork. A directory is ErrNotFound.
func (c *Client) File(ctx context.Context, path, ref string, limit int64) ([]byte, error) {
	call := apiCall{
		path: "contents/" + strings.ReplaceAll(url.PathEscape(path), "%2F", "/"), query: query{"ref": ref},
		needs: readContents, action: "read " + path,
	}
	var file wireEntry
	var err error
	if fs.ValidPath(path) {
		_, err = c.do(ctx, call, &file)
	}
	switch {
	case err != nil:
		return nil, err
	case file.Type != "file":
		return nil, call.failed(fmt.Errorf("%w: that is not the path of a file in the repository", ErrNotFound))
	case file.Size > limit:
		return nil, call.failed(tooLarge(limit))
	case file.Encoding == "none": // over 1 MB
		call.path, call.query = "git/blobs/"+url.PathEscape(file.SHA), nil
		return fetch(ctx, c, call, func(blob struct{ Content []byte }) []byte { return blob.Content })
	default:
		return file.Content, nil
	}
}

// TextFile is like [Client.File], and decodes the text as [textfile.Read] does a local file's.
func (c *Client) TextFile(ctx context.Context, path, ref string, limit int64) ([]byte, error) {
	raw, err := c.File(ctx, path, ref, limit)
	if err != nil {
		return nil, err
	}
	return textfile.Decode(raw)
}

type wireFile struct {
	Type, SHA, Encoding string
	Size                int64
	Content             []byte // encoding/json decodes base64
}

// wireEntry is a file, or empty for a directory, which comes as a list.
type wireEntry struct{ wireFile }

func (e *wireEntry) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return nil
	}
	return json.Unmarshal(data, &e.wireFile)
}
