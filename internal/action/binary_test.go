package action

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/shardline/shardline/internal/testenv"
)

// install runs the script on an arm64 machine with no Go, and returns its output, the binary that it ran and its status.
func install(t *testing.T, action map[string]string, env ...string) (log, binary string, status int) {
	t.Helper()
	bin := testenv.Tree(t, map[string]string{"uname": "#!/bin/sh\n[ $1 = -s ] && echo Linux || echo aarch64\n"})
	for _, program := range []string{"tr", "cut", "grep", "cat", "dirname", "mktemp", "chmod", "sha256sum", "curl"} {
		if err := os.Symlink(testenv.Program(t, program), filepath.Join(bin, program)); err != nil {
			t.Fatal(err)
		}
	}
	temp := t.TempDir()
	copied := testenv.Tree(t, action)
	if err := os.CopyFS(filepath.Join(copied, "scripts"), os.DirFS(filepath.Join(testenv.Root(), "scripts"))); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("bash", filepath.Join(copied, "scripts/run.sh"))
	cmd.Env = append([]string{
		"PATH=" + bin, "RUNNER_TEMP=" + temp, "GITHUB_ENV=" + temp + "/env", "INPUT_COMMAND=run",
	}, env...)
	out, _ := cmd.CombinedOutput() // the status is returned
	if ran := regexp.MustCompile(`(?m)^ran (\w+)$`).FindSubmatch(out); ran != nil {
		binary = string(ran[1])
	}
	return string(out), binary, cmd.ProcessState.ExitCode()
}

func TestInstall(t *testing.T) {
	program := func(name string) string { return "#!/bin/sh\necho ran " + name + "\n" }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/release/shardline_1.2.3_linux_arm64", "/mirror/shardline_1.2.3_linux_arm64":
			fmt.Fprint(w, program("released"))
		case "/tampered/shardline_1.2.3_linux_arm64":
			fmt.Fprint(w, program("tampered"))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, program("released")) }))
	defer proxy.Close()
	release := func(folder string) map[string]string {
		return map[string]string{
			"release/url":           server.URL + folder + "\n",
			"release/checksums.txt": fmt.Sprintf("%064[1]d  shardline_1.2.3_linux_amd64\n%064[1]d  shardline_1.2.3_linux_arm64.tar.gz\n%[2]x  shardline_1.2.3_linux_arm64\n", 0, sha256.Sum256([]byte(program("released")))),
		}
	}
	dir := testenv.Tree(t, map[string]string{"my tools/shardline": program("installed"), "shardline_linux_arm64": program("handed")})
	if err := os.Chmod(filepath.Join(dir, "shardline_linux_arm64"), 0o644); err != nil { // as artifacts come
		t.Fatal(err)
	}
	// Like an old Go, this one builds only if it may fetch a newer toolchain.
	tools := "RUNNER_TOOL_CACHE=" + testenv.Tree(t, map[string]string{
		"go/1.22.0/arm64/bin/go": "#!/bin/sh\n[ $GOTOOLCHAIN = auto ] || exit 1\nuntil [ $1 = -o ]; do shift; done\nprintf '" + program("built") + "' >$2\nchmod +x $2\n",
	})
	private := release("/gone")
	private["go.mod"] = ""
	plan := "INPUT_PLAN=" + dir + "/plan.json"
	for name, c := range map[string]struct {
		action       map[string]string
		env          []string
		binary, says string
		status       int
	}{
		"a release":                       {action: release("/release"), binary: "released"},
		"a private release":               {action: private, env: []string{tools}, binary: "built"},
		"a private release, in a shard":   {action: private, env: []string{plan}, binary: "handed"},
		"a mirror":                        {action: release("/gone"), env: []string{"INPUT_MIRROR=" + server.URL + "/mirror/"}, binary: "released"},
		"a proxy":                         {action: release("/gone"), env: []string{"http_proxy=" + proxy.URL}, binary: "released"},
		"a wrong checksum":                {action: release("/tampered"), says: "does not have the release's checksum", status: 3},
		"no download":                     {action: release("/gone"), says: "Could not download", status: 3},
		"a binary already there":          {action: release("/gone"), env: []string{"INPUT_BINARY=" + dir + "/my tools/shardline"}, binary: "installed"},
		"a binary that is not":            {env: []string{"INPUT_BINARY=nowhere"}, says: "nowhere is no program", status: 2},
		"from the plan job":               {env: []string{plan}, binary: "handed"},
		"an old Go in the tool cache":     {action: map[string]string{"go.mod": ""}, env: []string{tools, "GOTOOLCHAIN=local", "INPUT_COMMAND=comment"}, binary: "built"},
		"a copy that git thinned out":     {env: []string{tools}, says: "git add --force", status: 2},
		"never an artifact for the token": {env: []string{plan, "INPUT_COMMAND=watch"}, says: "no Go", status: 2},
	} {
		log, binary, status := install(t, c.action, c.env...)
		if binary != c.binary || status != c.status || c.says != "" && !regexp.MustCompile(`(?m)^::error .*`+c.says).MatchString(log) {
			t.Errorf("%s: got the binary %q, want %q; the log:\n%s", name, binary, c.binary, log)
		}
	}
}
