package clitest

import (
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"testing"
)

// Output is what a command has printed.
type Output struct {
	T              testing.TB
	Stdout, Stderr string
}

// Text wraps any text, such as a file's, for the checks of an Output.
func Text(t testing.TB, text string) Output { return Output{T: t, Stdout: text} }

// Says checks that the output has the texts, in that order.
func (o Output) Says(texts ...string) Output {
	o.T.Helper()
	rest := o.Stdout + o.Stderr
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			o.T.Fatalf("no %q in its place in:\n%s%s", text, o.Stdout, o.Stderr)
		}
	}
	return o
}

func (o Output) Omits(text string) Output {
	o.T.Helper()
	if strings.Contains(o.Stdout+o.Stderr, text) {
		o.T.Errorf("unwanted %q in:\n%s%s", text, o.Stdout, o.Stderr)
	}
	return o
}

func (o Output) Decode(into any) {
	o.T.Helper()
	if err := json.Unmarshal([]byte(o.Stdout), into); err != nil {
		o.T.Fatalf("%v in:\n%s", err, o.Stdout)
	}
}

// WantMasked checks that no file in a folder holds a secret, and that so many hold a mask.
func WantMasked(t *testing.T, dir string, masked int, secrets ...string) {
	t.Helper()
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		text, _ := fs.ReadFile(os.DirFS(dir), name)
		for _, secret := range secrets {
			Text(t, string(text)).Omits(secret)
		}
		if strings.Contains(string(text), "***") {
			masked--
		}
		return nil
	})
	if masked != 0 {
		t.Errorf("%d files too few hold a mask", masked)
	}
}
