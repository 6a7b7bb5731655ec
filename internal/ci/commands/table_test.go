package commands

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryCommandIsInTheHelpAndChecksItsRights(t *testing.T) {
	if names := slices.Sorted(slices.Values(Names())); len(slices.Compact(slices.Clone(names))) != len(names) {
		t.Errorf("a name stands twice in %v", names)
	}
	for _, c := range allCommands() {
		t.Run(c.name, func(t *testing.T) {
			w := testsWorld(t, false, nil)
			w.wantAnswer(w.comment("stranger", "/"+helpName), succeeded, "| `/"+c.name, c.help)
			if len(c.rights) > 0 {
				w.wantAnswer(w.comment("stranger", "/"+c.name), refused, "You are not allowed")
			}
			event := w.comment(maintainer, "/"+c.name)
			if got := w.Reactions(event.Comment.ID); !slices.Contains(got, succeeded) {
				replies := w.replies()
				if !strings.Contains(replies[len(replies)-1].Body, maintainer) {
					t.Errorf("the handler gave no answer; reactions %v", got)
				}
			}
		})
	}
}
