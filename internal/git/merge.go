package git

import (
	"context"
	"errors"
	"strings"
)

// MergedInto returns the commit into which the checkout merges head.
func MergedInto(ctx context.Context, dir, head string) (string, error) {
	parents, err := Output(ctx, dir, "rev-parse", "HEAD^@")
	if err != nil {
		return "", err
	}
	commits := strings.Fields(string(parents))
	if len(commits) != 2 || commits[1] != head {
		return "", errors.New(
			"the checkout is not the pull request's merge commit together with its parents (fetch-depth: 2)")
	}
	return commits[0], nil
}

// MergedPaths returns the paths that the checked-out merge of head changes in its base.
// A rename counts as both its paths.
func MergedPaths(ctx context.Context, dir, head string) ([]string, error) {
	base, err := MergedInto(ctx, dir, head)
	if err != nil {
		return nil, err
	}
	paths, err := Output(ctx, dir,
		"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", base, "HEAD", "--")
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(paths), "\x00"), "\x00"), nil
}
