package git

import (
	"context"
	"strings"
)

// Edited lists what differs from the commit in a checkout. Paths are relative to Top.
type Edited struct {
	// Top is the root of the repository.
	Top string
	// Tracked are the paths that are changed, added or removed; a submodule is one path.
	Tracked []string
	// Untracked are the files that git neither tracks nor ignores.
	Untracked []string
}

// EditedIn returns what is not committed in the repository that dir lies in.
func EditedIn(ctx context.Context, dir string) (Edited, error) {
	top, err := Output(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return Edited{}, err
	}
	edited := Edited{Top: strings.TrimSuffix(string(top), "\n")}
	status, err := Output(ctx, dir, "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=untracked")
	for entry := range strings.SplitSeq(string(status), "\x00") {
		const pathAt = len("XY ")
		if strings.HasPrefix(entry, "?? ") {
			edited.Untracked = append(edited.Untracked, entry[pathAt:])
		} else if len(entry) > pathAt {
			edited.Tracked = append(edited.Tracked, entry[pathAt:])
		}
	}
	return edited, err
}
