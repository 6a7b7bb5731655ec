package cli

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/action"
	"github.com/shardline/shardline/internal/ci/permissions"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// inActions makes the checkout a job's, on an event.
func (c *checkout) inActions(hub *githubtest.Server, event github.Event) *checkout {
	c.env = slices.Concat(c.env, hub.EventEnv(event), []string{
		"GITHUB_ACTIONS=true", "GITHUB_OUTPUT=" + c.path("output"), "GITHUB_STEP_SUMMARY=" + c.path("summary"), "RUNNER_TEMP=" + c.t.TempDir(),
		"RUNNER_NAME=box-7", "INPUT_PLAN=" + c.path("plan.json"), "INPUT_RESULTS=" + c.path("results"),
	})
	return c
}

// step runs a command of the Action with inputs such as "SHARD=cpu-1", and returns its log and outputs.
func (c *checkout) step(status int, command string, inputs ...string) (output, map[string]string) {
	c.t.Helper()
	c.write(map[string]string{"output": "", "summary": ""})
	step := *c
	step.env = append(slices.Clone(c.env), "INPUT_COMMAND="+command)
	for _, input := range inputs {
		step.env = append(step.env, "INPUT_"+input)
	}
	log, outputs := step.shardline(status, "action"), map[string]string{}
	for line := range strings.Lines(c.read("output")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		outputs[name] = value
	}
	return log, outputs
}

// plannedJob is a job that has planned one shard, cpu-1, with a test of that body.
func plannedJob(t *testing.T, settings, body string) *checkout {
	c := newCheckout(t, onePool+settings, map[string]string{"t/a.py": cpuScript(1, body)}).inActions(githubtest.New(t), github.Event{Name: "schedule"})
	c.step(0, "plan")
	return c
}

// commandsIn returns the workflow commands that a runner would carry out.
func commandsIn(log string) (commands []string) {
	resume := ""
	for line := range strings.Lines(log) {
		line = strings.TrimSpace(line)
		if token, found := strings.CutPrefix(line, "::stop-commands::"); found && resume == "" {
			resume = "::" + token + "::"
		} else if line == resume {
			resume = ""
		} else if name := regexp.MustCompile(`^::[\w-]+|##\[\w+`).FindString(line); name != "" && resume == "" {
			commands = append(commands, name)
		}
	}
	return commands
}

func TestPlainRunInActionsConfinesTheTests(t *testing.T) {
	t.Parallel()
	c := plannedJob(t, "retries: 0\n", `print("inherited:", [name for name in os.environ if "TOKEN" in name or name in ("GITHUB_OUTPUT", "INPUT_PLAN")])
open(os.environ["GITHUB_STEP_SUMMARY"], "w").write("| score | 0.9 |")
print("::add-mask::x\n::endgroup::", end="")
raise ValueError("##[warning]<img src=x>")`)
	c.write(map[string]string{"summary": "earlier\n"})
	out := c.run(1, "cpu-1").says("::group::Output of t/a.py", "inherited: []", "::add-mask::x", "::error ", "file=t/a.py")
	if got, want := commandsIn(out.stdout), []string{"::group", "::endgroup", "::error"}; !slices.Equal(got, want) || out.stderr != "" {
		t.Errorf("the runner would carry out %q, want %q, in:\n%s%s", got, want, out.stdout, out.stderr)
	}
	output{t, c.read("summary"), ""}.says("earlier", "Red: 1 failed", "&lt;img", "| score | 0.9 |").omits("<img")
}

func TestGateReadsThePullRequestLive(t *testing.T) {
	t.Parallel()
	for _, labels := range []struct{ inEvent, now, gate, keepGoing string }{
		{"", "run-ci", "open", "false"}, {"run-ci", "", "closed", ""}, {"", "run-ci bypass-fastfail", "open", "true"},
	} {
		hub := githubtest.New(t)
		pull := hub.AddPull(github.PullRequest{Labels: strings.Fields(labels.inEvent)}, nil)
		c := newCheckout(t, strings.Replace(onePool, "pr: {", "pr: {label: run-ci, ", 1), nil).inActions(hub, hub.PullEvent(pull.Number, "opened"))
		hub.UpdatePull(pull.Number, func(p *github.PullRequest) { p.Labels = strings.Fields(labels.now) })
		if _, got := c.step(0, "gate"); got["gate"] != labels.gate || got["keep-going"] != labels.keepGoing {
			t.Errorf("%+v: the outputs are %v", labels, got)
		}
		hub.Fail(githubtest.Fault{Times: -1})
		if _, got := c.step(3, "gate"); len(got) > 0 {
			t.Errorf("with GitHub down, the outputs are %v", got)
		}
	}
}

func TestInstallReachesTheTests(t *testing.T) {
	t.Parallel()
	c := plannedJob(t, `workflows:
  install: |
    export A="$SHARDLINE_POOL $SHARDLINE_SUITES"
    echo B=2 >>"$GITHUB_ENV"
    echo /opt/venv/bin >>"$GITHUB_PATH"
    cd /
    exit 0
  teardown: echo "down $A"; false
`, `print("sees", os.environ["A"], os.environ["B"], os.environ["PATH"].split(":")[0], "GITHUB_ENV" in os.environ)`)
	log, _ := c.step(0, "run", "SHARD=cpu-1")
	log.says("sees cpu s 2 /opt/venv/bin False", "down cpu s", "::warning title=shardline%3A Tear-down failed")
	log, _ = c.step(0, "run", "SHARD=cpu-1")
	log.omits("Output of install")
	c.wantRan("a")
}

func TestFailedInstallIsJudged(t *testing.T) {
	t.Parallel()
	const full = "echo 'OSError: [Errno 28] No space left on device'; exit 1"
	for name, want := range map[string]struct {
		install, failed string
		status          int
		handedBack, ran string
	}{
		"the code":         {install: "echo 'kernel.cu(3): error: identifier x is undefined'; exit 1", status: 1},
		"unknown":          {install: "false | cat", status: 1},
		"too slow":         {install: "sleep 60", status: 1},
		"the machine":      {install: full, handedBack: "true"},
		"the machine once": {install: "[ -e tried ] || { touch tried; " + full + "; }", ran: "a"},
		"the checkout":     {failed: "the checkout", handedBack: "true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limit := map[bool]string{true: "200ms", false: "1m"}[name == "too slow"]
			c := plannedJob(t, "workflows:\n  teardown: touch down\n  install-timeout: "+limit+"\n  install: |\n    "+want.install+"\n", "print()")
			_, got := c.step(want.status, "run", "SHARD=cpu-1", "FAILED="+want.failed)
			c.wantRan(want.ran)
			if _, err := os.Stat(c.path("down")); got["handed-back"] != want.handedBack || (err == nil) != (want.failed == "") {
				t.Errorf("the outputs are %v; tear-down: %v", got, err)
			}
			if _, got := c.step(0, "leftovers"); strings.Contains(got["recovery"], "cpu-r1") != (want.handedBack != "") {
				t.Errorf("the recovery wave is %q", got["recovery"])
			}
			if want.status == 1 {
				log, _ := c.step(1, "verdict")
				log.says("the shard cpu-1 started no test: install failed: ")
				output{t, c.read("results/" + workflows.VerdictFile), ""}.says(`"status":"not_run"`, `"reason":"install failed: `)
			}
			if want.handedBack != "" {
				c.step(3, "run", "SHARD=cpu-r1", "FAILED="+want.failed)
				log, _ := c.step(1, "verdict")
				log.says("at fault: box-7")
			}
		})
	}
}

func TestVerdictStepNeedsEveryShardAndRequiredJob(t *testing.T) {
	t.Parallel()
	c := plannedJob(t, "", "print()")
	c.step(1, "verdict")
	c.step(0, "run", "SHARD=cpu-1")
	c.step(0, "verdict", "REQUIRED=lint=success wheels=success")
	for _, result := range []string{"failure", "cancelled", "skipped", ""} {
		c.step(1, "verdict", "REQUIRED=wheels=success lint="+result)
		if verdict, err := shards.ParseVerdict([]byte(c.read("results/" + workflows.VerdictFile))); err != nil || verdict.Green() {
			t.Errorf("with lint %q, the stored verdict is %+v, %v", result, verdict, err)
		}
	}
}

func TestActionPassesOtherCommandsOn(t *testing.T) {
	t.Parallel()
	c := plannedJob(t, "", "print()")
	log, _ := c.step(0, "list", "ARGS=--json")
	log.says(`"file": "t/a.py"`)
	for _, command := range []string{"", "run", "action", "plna"} {
		log, _ = c.step(2, command)
		log.says("::error ")
	}
}

// The worst case: an outsider who has pushed many times to a closed gate. Shards get no token, and make no request.
func TestSGLangFitsGitHubsLimits(t *testing.T) {
	t.Parallel()
	for _, proposed := range []bool{false, true} {
		hub := githubtest.New(t)
		hub.Commit(githubtest.DefaultBranch, "Grant", githubtest.Files{permissions.Path: "{}"})
		pull := hub.AddPull(github.PullRequest{Fork: true, Labels: []string{"run-ci"}}, nil)
		for range 30 {
			hub.AddPullRun(pull.Number, workflows.File("pr"), githubtest.Job(workflows.PlanJob, github.Failure))
		}
		c := sglangCheckout(t).inActions(hub, hub.PullEvent(pull.Number, "synchronize"))
		if proposed {
			c.withoutConfig()
		}
		c.shardline(0, "init")
		c.shardline(0, "check")
		if _, got := c.step(0, "gate"); got["gate"] != "open" {
			t.Fatalf("the gate is %v", got)
		}
		_, outputs := c.step(0, "plan")
		summary := len(c.read("summary"))
		for _, wave := range []string{"wave-1", "wave-2"} {
			var legs []action.MatrixJob
			if err := json.Unmarshal([]byte(cmp.Or(outputs[wave], "[]")), &legs); err != nil || len(legs) > 256 {
				t.Errorf("%s has %d legs, %v", wave, len(legs), err)
			}
			t.Logf("%s: %d legs, %d bytes", wave, len(legs), len(outputs[wave]))
		}
		c.step(0, "leftovers")
		c.step(1, "verdict")
		t.Logf("%s by init: %v; %d requests; summaries of %d and %d bytes", config.DefaultPath, proposed, hub.Count(""), summary, len(c.read("summary")))
		if hub.Count("") >= 20 || strings.Contains(c.read("summary"), "no room") {
			t.Errorf("the run made %d requests, or its summary is cut", hub.Count(""))
		}
	}
}

func TestSecretsAreMaskedInAllThatIsUploaded(t *testing.T) {
	t.Parallel()
	const secret = "hf_0123456789"
	c := plannedJob(t, "retries: 0\nworkflows: {secrets: HF_TOKEN, install: 'set -x; : $HF_TOKEN', teardown: 'printf $HF_TOKEN; false'}\n",
		`secret = os.environ["HF_TOKEN"]
print(secret[:5], end=""); time.sleep(0.05); print(secret[5:], "`+githubtest.Token+`")
raise ValueError("401 for " + secret)`)
	c.env = append(c.env, "HF_TOKEN="+secret)
	log, _ := c.step(1, "run", "SHARD=cpu-1")
	log.omits(secret)
	c.step(1, "verdict")
	wantMasked(t, c.path("results"), 6, secret, githubtest.Token)
}

// wantMasked checks that no file in a folder holds a secret, and that so many hold a mask.
func wantMasked(t *testing.T, dir string, masked int, secrets ...string) {
	t.Helper()
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		text, _ := fs.ReadFile(os.DirFS(dir), name)
		for _, secret := range secrets {
			output{t, string(text), ""}.omits(secret)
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
