package git

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// Line is a line of a file.
type Line struct{ File, Text string }

// LinesWithWords returns the lines that have one of the words, in the files under dir that fit a glob and that git
// does not ignore.
func LinesWithWords(ctx context.Context, dir string, words []string, globs ...string) (lines []Line, err error) {
	args := []string{"grep", "--untracked", "-IFwz", "--no-color", "--no-line-number", "--no-column", "--no-full-name"}
	for _, word := range words {
		args = append(args, "-e", word)
	}
	out, err := Output(ctx, dir, slices.Concat(args, []string{"--"}, globs)...)
	if exit, ok := errors.AsType[*exitError](err); ok && exit.status == 1 { // nothing was found
		return nil, nil
	}
	for line := range strings.Lines(string(out)) {
		file, text, _ := strings.Cut(line, "\x00")
		lines = append(lines, Line{file, text})
	}
	return lines, err
}
