package quarantine

import (
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/runner/proc"
	"github.com/shardline/shardline/internal/testenv"
)

func TestAChangeGetsTheQuarantineOfItsBase(t *testing.T) {
	const entry = "quarantine:\n  t/a.py: {until: 2999-01-01, reason: flaky}\n"
	at := config.Location{Root: testenv.Tree(t, map[string]string{config.DefaultPath: clitest.OnePool})}
	testenv.Git(t, at.Root, "init")
	base := testenv.Commit(t, at.Root, "Configure")
	own, err := config.Parse("own", []byte(clitest.OnePool+entry))
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		event   github.Event
		entries int
		fails   bool
	}{
		{event: github.Event{Name: "push"}, entries: 1},
		{event: github.Event{Name: "merge_group", BaseSHA: base}},
		{event: github.Event{Name: "merge_group", BaseSHA: strings.Repeat("1", 40)}, fails: true},
	} {
		env := githubtest.New(t).EventEnv(test.event)
		getenv := func(name string) string { value, _ := proc.LookupEnv(env, name); return value }
		got, err := Trusted(t.Context(), getenv, at, own.Quarantine)
		if len(got) != test.entries || (err != nil) != test.fails {
			t.Errorf("%+v: got %v, %v", test.event, got, err)
		}
	}
}
