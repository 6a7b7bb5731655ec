package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/ci/doctor"
	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/testenv"
)

// mergedSetup runs init, and puts what it wrote on the stand-in's default branch.
func mergedSetup(t *testing.T) (*clitest.Checkout, *githubtest.Server) {
	configuration := strings.Replace(clitest.OnePool, "pr: {", "pr: {label: run-ci, ", 1)
	hub, c := githubtest.New(t), clitest.New(t, configuration, nil)
	c.Shardline(0, "init").Says("required check", `Run "shardline doctor"`)
	merged := githubtest.Files{config.DefaultPath: configuration, ".github/actions/shardline/action.yml": "name: x"}
	written, _ := filepath.Glob(c.Path(".github/workflows/*"))
	for _, file := range written {
		name := ".github/workflows/" + filepath.Base(file)
		merged[name] = c.Read(name)
	}
	hub.Commit(githubtest.DefaultBranch, "Set up", merged)
	c.Env = hub.Env()
	return c, hub
}

func TestDoctorFromProblemsToNone(t *testing.T) {
	t.Parallel()
	c, hub := mergedSetup(t)
	shown := blocks(pages(t)[filepath.Join(testenv.Root(), "docs", "doctor.md")], "text")[0]
	shown = strings.ReplaceAll(shown, "https://github.com/", "https://github.invalid/")
	c.Shardline(1, "doctor").Says(strings.Split(shown, "…\n")...)

	hub.Configure(func(s *githubtest.Settings) {
		s.Labels, s.Protection = []github.Label{{Name: "run-ci"}}, []github.RequiredCheck{{Name: "pr verdict"}}
	})
	var findings []map[string]string
	c.Shardline(0, "doctor", "--json").Decode(&findings)
	last := findings[len(findings)-1]
	if last["check"] != "history" || last["status"] != string(doctor.Unknown) || last["fix"] == "" {
		t.Errorf("the last finding is %v", last)
	}
	if len(hub.Writes()) > 0 {
		t.Errorf("doctor wrote: %v", hub.Writes())
	}
}

func TestDoctorStatuses(t *testing.T) {
	t.Parallel()
	c, hub := mergedSetup(t)
	hub.Fail(githubtest.Fault{Match: "/branches", Times: -1})
	c.Shardline(3, "doctor").Says("problem  run-ci", "unknown  pr verdict", "again later", "unavailable")
	hub.Fail(githubtest.Fault{Times: -1})
	c.Shardline(3, "doctor").Says("cannot read the repository")
	hub.Heal()
	c.Env = append(hub.Env(), "GH_TOKEN=expired")
	c.Shardline(2, "doctor").Says("the token is wrong")
	c.WithoutConfig().Shardline(2, "doctor").Says("init")
}

func TestDoctorShowsGitHubsTextAsText(t *testing.T) {
	t.Parallel()
	c, hub := mergedSetup(t)
	hub.AddRun(github.Run{}, github.Job{Name: "a", RunsOn: []string{"ubuntu-latest"}, Runner: "a\x1b[2J\nb"})
	c.Shardline(1, "doctor").Says("a [2J b took a job").Omits("\x1b")
}
