package github

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// MaxArchiveEntries is the most files and folders that a downloaded artifact may hold.
const MaxArchiveEntries = 10000

// ErrBadArchive is the cause when an artifact is no zip file, or holds a link, a name twice or a path that leads
// outside it.
var ErrBadArchive = errors.New("damaged or unsafe archive")

// unzip trusts nothing in the archive: a pull request's code may have written it.
func unzip(archive []byte, limit int64) (map[string][]byte, error) {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadArchive, err)
	}
	if len(reader.File) > MaxArchiveEntries {
		return nil, fmt.Errorf("%w: the limit is %d entries", ErrTooLarge, MaxArchiveEntries)
	}
	files := map[string][]byte{}
	room := uint64(limit)
	for _, entry := range reader.File {
		if entry.Mode().IsDir() {
			continue
		}
		_, twice := files[entry.Name]
		if twice || !entry.Mode().IsRegular() || !staysInside(entry.Name) {
			return nil, fmt.Errorf("%w: the entry %.200q", ErrBadArchive, entry.Name)
		}
		if entry.UncompressedSize64 > room { // archive/zip reads no more than an entry declares
			return nil, tooLarge(limit)
		}
		room -= entry.UncompressedSize64
		files[entry.Name], err = fs.ReadFile(reader, entry.Name)
		if err != nil {
			return nil, fmt.Errorf("%w: the entry %.200q: %w", ErrBadArchive, entry.Name, err)
		}
	}
	return files, nil
}

func staysInside(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, "\\\x00")
}
