package action

import (
	"slices"
	"strings"
	"testing"
)

func TestParseEnvFile(t *testing.T) {
	got := parseEnvFile("A=1<<2\n\nB<<END\nx\ny=z\nEND\nC<<E\nE\nD=")
	if want := []string{"A=1<<2", "B=x\ny=z", "C=", "D="}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParseEnvFile(f *testing.F) {
	f.Add("A<<E\nx\nE\nB=1")
	f.Add("<<")
	f.Fuzz(func(t *testing.T, text string) {
		for _, pair := range parseEnvFile(text) {
			if !strings.Contains(pair, "=") {
				t.Errorf("%q is no assignment", pair)
			}
		}
	})
}
