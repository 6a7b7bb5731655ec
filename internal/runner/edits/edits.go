// Package edits finds a checkout's uncommitted edits, so that a result counts only for the code that gave it.
package edits

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/shardline/shardline/internal/git"
)

// Unknown stands for the edits of a checkout that git cannot read. It differs from the digest of a clean one.
const Unknown = "unknown"

// files holds a digest for each path that differs from the commit.
type files map[string]string

// State is a checkout at one moment.
type State struct {
	root, commit string
	// found is all that differs from the commit, and edits is that without what tests have written.
	found, edits files
}

// Read returns the state of the checkout at root. Outside a git repository it has no edits.
func Read(ctx context.Context, root string) (State, error) {
	state := State{root: root, commit: git.Head(ctx, root)}
	if state.commit == "" {
		return state, nil
	}
	root, err := filepath.EvalSymlinks(root) // so that ".." leads where git means
	if err != nil {
		return state, err
	}
	state.root = root
	state.found, err = differing(ctx, root)
	state.edits = readWritten(root, state.commit).undo(state.found)
	return state, err
}

// digest returns "" if there are no files.
func (f files) digest() string {
	if len(f) == 0 {
		return ""
	}
	digest := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(digest, "%q %q\n", path, f[path])
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:8])
}

// differing reads the tracked files that differ from the commit, and new Python files. Other new files are most often
// plans, results and logs.
func differing(ctx context.Context, dir string) (files, error) {
	edited, err := git.EditedIn(ctx, dir)
	if err != nil {
		return nil, err
	}
	sources := slices.DeleteFunc(edited.Untracked, func(path string) bool {
		return !strings.HasSuffix(path, ".py") || strings.Contains(path, "/site-packages/")
	})
	found := files{}
	for _, path := range slices.Concat(edited.Tracked, sources) {
		found[path], err = digestOf(ctx, filepath.Join(dir, path))
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// digestOf describes a file, a link, a submodule or the absence of one. It is never "".
func digestOf(ctx context.Context, path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, os.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return "absent", nil
	case err != nil:
		return "", err
	case info.Mode()&os.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return "link " + target, err
	case info.Mode().IsRegular():
		return digestOfFile(path, info.Mode())
	}
	if repository, _ := os.Lstat(filepath.Join(path, ".git")); repository == nil {
		return info.Mode().Type().String(), nil
	}
	inside, err := differing(ctx, path)
	return "submodule " + git.Head(ctx, path) + " " + inside.digest(), err
}

func digestOfFile(path string, mode os.FileMode) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return fmt.Sprintf("%x %o", digest.Sum(nil), mode&0o100), err // git keeps only the owner's right to execute
}
