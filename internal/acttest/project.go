package acttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/internal/testenv"
)

// Files maps paths to contents.
type Files = map[string]string

// PinnedAction is where a project gets the Action, unless it keeps a copy.
const PinnedAction = "acme/shardline@0123456789abcdef0123456789abcdef01234567"

// Project is the demo as a git repository with its workflows, and the stand-in GitHub that knows it.
type Project struct {
	Hub *githubtest.Server
	// Root is the repository. Between runs it has the default branch checked out.
	Root string
	// Shared is a folder that every job and test finds in $SHARED.
	Shared string
	// Path is the jobs' PATH.
	Path string

	t       testing.TB
	scratch string
}

// NewProject copies the demo, lets adapt (if not nil) change it, runs init and commits.
func NewProject(t testing.TB, adapt func(*Project)) *Project {
	t.Helper()
	binary, scratch := Binary(t), t.TempDir()
	p := &Project{Hub: githubtest.New(t), Root: filepath.Join(scratch, "demo"), Shared: t.TempDir(), Path: searchPath(t), t: t, scratch: scratch}
	must(t, os.CopyFS(p.Root, os.DirFS(filepath.Join(testenv.Root(), "examples", "demo"))))
	p.Write(Files{config.DefaultPath: p.Read(config.DefaultPath) + fmt.Sprintf("\nworkflows:\n  action: %s\n  binary: %s\n", PinnedAction, binary)})
	CopyAction(t, filepath.Join(scratch, "action"))
	if adapt != nil {
		adapt(p)
	}
	if out, err := exec.Command(binary, "-C", p.Root, "init").CombinedOutput(); err != nil {
		t.Fatalf("init: %v\n%s", err, out)
	}
	p.commit(githubtest.DefaultBranch)
	testenv.Git(t, p.Root, "remote", "add", "origin", "https://github.com/"+githubtest.Repository+".git")
	return p
}

// CopyAction puts the Action, without the Go code, into dir.
func CopyAction(t testing.TB, dir string) {
	t.Helper()
	for _, name := range []string{"action.yml", "scripts/install.sh", "go.mod"} {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), name))
		must(t, err)
		testenv.Write(t, dir, Files{name: string(text)})
	}
}

// Read returns a file of the repository.
func (p *Project) Read(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.Root, name))
	must(p.t, err)
	return string(text)
}

// Write puts files into the repository, uncommitted.
func (p *Project) Write(files Files) { testenv.Write(p.t, p.Root, files) }

// Configure replaces a piece of the configuration, such as "workflows:\n" by itself and further keys.
func (p *Project) Configure(old, replacement string) {
	p.t.Helper()
	text := p.Read(config.DefaultPath)
	if !strings.Contains(text, old) {
		p.t.Fatalf("the configuration has no %q", old)
	}
	p.Write(Files{config.DefaultPath: strings.Replace(text, old, replacement, 1)})
}

// commit commits the work tree, in git and under the same id in the stand-in.
func (p *Project) commit(branch string) string {
	sha, files := testenv.Commit(p.t, p.Root, "Change "+branch), Files{}
	for name := range strings.Lines(testenv.Git(p.t, p.Root, "ls-files")) {
		files[strings.TrimSpace(name)] = p.Read(strings.TrimSpace(name))
	}
	return p.Hub.AddCommit(branch, github.Commit{SHA: sha}, files).SHA
}

// OpenPull opens a pull request from a branch of the repository itself.
func (p *Project) OpenPull(changes Files, labels ...string) github.PullRequest {
	branch := "change-" + filepath.Base(p.t.TempDir())
	testenv.Git(p.t, p.Root, "checkout", "-q", "-b", branch)
	defer testenv.Git(p.t, p.Root, "checkout", "-q", githubtest.DefaultBranch)
	p.Write(changes)
	return p.Hub.AddPull(github.PullRequest{HeadSHA: p.commit(branch), HeadBranch: branch, Labels: labels}, nil)
}

// merge returns the commit that GitHub tests a pull request on.
func (p *Project) merge(head string) string {
	testenv.Git(p.t, p.Root, "checkout", "-q", "--detach")
	defer testenv.Git(p.t, p.Root, "checkout", "-q", githubtest.DefaultBranch)
	testenv.Git(p.t, p.Root, "merge", "-q", "--no-ff", "--no-edit", head)
	return testenv.Git(p.t, p.Root, "rev-parse", "HEAD")
}
