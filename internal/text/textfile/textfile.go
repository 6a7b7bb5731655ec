// Package textfile reads the text files that people write, however their editor saved them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text as [Decode] does, and refuses a file of more than limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return readAndClose(file, path, limit)
}

// ReadFS is [Read] for a file of any tree.
func ReadFS(fsys fs.FS, path string, limit int64) ([]byte, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	return readAndClose(file, path, limit)
}

func readAndClose(file io.ReadCloser, path string, limit int64) ([]byte, error) {
	defer file.Close()
	raw, err := ReadAll(file, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return Decode(raw)
}

// ReadAll is [io.ReadAll] that gives up once it has seen more than limit bytes.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(raw)) > limit {
		return nil, fmt.Errorf("larger than the limit of %s", humanize.IBytes(uint64(limit)))
	}
	return raw, err
}

// Decode returns UTF-8 with no byte-order mark and with LF line ends.
func Decode(raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), err
}
