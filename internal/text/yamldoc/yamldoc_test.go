package yamldoc

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	if documents, err := Parse([]byte("a: {a: 1}\n---\n- a: 1\n- a: 2\n")); len(documents) != 2 || err != nil {
		t.Errorf("got %d documents and %v, want 2", len(documents), err)
	}
	for _, c := range []struct {
		text, says string
		times      int
	}{
		{"x: 1\n---\n- " + strings.Repeat("a: 1\n  ", 100), `mapping key "a" already defined at line 3`, 99},
		{"x:\n" + strings.Repeat(" a:\n", 200_000), "line 2: this mapping has more than 5000 keys", 1},
	} {
		if _, err := Parse([]byte(c.text)); err == nil || strings.Count(err.Error(), c.says) != c.times {
			t.Errorf("got %.200v, want %d of %q", err, c.times, c.says)
		}
	}
}
