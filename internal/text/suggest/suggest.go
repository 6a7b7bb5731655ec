// Package suggest finds the name that a person probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name with the fewest edits from name, and that number, ignoring letter case.
// Ties go to the name that sorts first. With nothing known it returns "".
func Nearest(name string, known []string) (nearest string, edits int) {
	name = strings.ToLower(name)
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate))
		if nearest == "" || distance < edits || distance == edits && candidate < nearest {
			nearest, edits = candidate, distance
		}
	}
	return nearest, edits
}

// DidYouMean returns a clause to append to a message, or "" when no known name resembles name.
func DidYouMean(name string, known []string) string {
	nearest, edits := Nearest(name, known)
	if nearest == "" || edits > (max(len(name), len(nearest))+1)/2 {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}
