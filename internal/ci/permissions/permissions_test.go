package permissions

import (
	"strings"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/testenv"
)

func TestLoad(t *testing.T) {
	text := "\ufeff{\r\n\"AliCe\": {\"can_rerun_failed_ci\": true, \"cooldown_interval_minutes\": 30, \"reason\": \"常客\"},\r\n\"bob\": {\"cooldown_interval_minutes\": 600}}"
	list, err := Load(testenv.Tree(t, map[string]string{Path: text}))
	if err != nil {
		t.Fatal(err)
	}
	if alice := list.Of("ALICE"); !alice.RerunFailedCI || alice.TagRunCILabel {
		t.Errorf("alice has %+v", alice)
	}
	for login, want := range map[string]time.Duration{"alice": 30 * time.Minute, "bob": time.Hour, "nobody": time.Hour} {
		if got := list.Of(login).CoolDown(time.Hour); got != want {
			t.Errorf("%s waits %s, want %s", login, got, want)
		}
	}
	if list, err := Load(t.TempDir()); list != nil || err != nil {
		t.Errorf("with no file: %v, %v", list, err)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                 ":1: not valid JSON",
		"{\n\"a\": {},\n}": ":3: not valid JSON",
		"{\n\"a\": {\"can_rerun_test\": \"yes\"}}": ":2: unexpected string",
		`["a"]`:              "unexpected array",
		`{"a": {}, "A": {}}`: "two spellings",
		`{"a": {"cooldown_interval_minutes": -1}}`: `"a" must be from 0`,
		strings.Repeat(" ", MaxSize+1):             "larger than the limit",
	} {
		if _, err := Load(testenv.Tree(t, map[string]string{Path: text})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}
