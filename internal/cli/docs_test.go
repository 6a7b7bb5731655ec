package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/shardline/shardline/internal/ci/commands"
	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/internal/workspace"
)

// pages returns the manual's text by path.
func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	readmes, _ := filepath.Glob(filepath.Join(testenv.Root(), "README*.md"))
	all := map[string]string{}
	for _, path := range append(paths, readmes...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all[path] = string(text)
	}
	return all
}

func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?ms)^ *```"+language+"\n(.*?)^ *```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

// checkCalls makes sure that each call of shardline in a shell text names a command, and gives it flags and arguments that it takes.
func checkCalls(t *testing.T, where, shell string) (calls int) {
	for _, call := range regexp.MustCompile(`(?m)(?:^ *|/cmd/|&& )shardline ([^|>#\n&]*)`).FindAllStringSubmatch(strings.ReplaceAll(shell, "\\\n", ""), -1) {
		args, err := shlex.Split(call[1])
		if err != nil {
			t.Errorf("%s: %s: %v", where, call[0], err)
		}
		root := newRootCommand(&workspace.Workspace{Stdout: io.Discard, Stderr: io.Discard})
		root.SetArgs(args)
		for _, cmd := range descendants(root) {
			cmd.RunE = func(*cobra.Command, []string) error { return nil }
		}
		if err := root.Execute(); err != nil {
			t.Errorf("%s: %s: %v", where, call[0], err)
		}
		calls++
	}
	return calls
}

func descendants(cmd *cobra.Command) (all []*cobra.Command) {
	for _, child := range cmd.Commands() {
		all = append(append(all, child), descendants(child)...)
	}
	return all
}

func TestEveryCommandHasAWorkingExampleAndIsInTheManual(t *testing.T) {
	t.Parallel()
	var manual string
	for path, page := range pages(t) {
		manual += page
		checkCalls(t, filepath.Base(path), strings.Join(blocks(page, "sh"), "\n"))
	}
	for _, cmd := range descendants(newRootCommand(&workspace.Workspace{})) {
		if cmd.Name() == "help" || cmd.Parent().Name() == "completion" { // cobra's own
			continue
		}
		if checkCalls(t, cmd.CommandPath(), cmd.Example) == 0 && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		if !strings.Contains(manual, cmd.CommandPath()) && !strings.Contains(manual, "`"+cmd.Name()) {
			t.Errorf("no page mentions %s", cmd.CommandPath())
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	all := pages(t)
	for path, page := range all {
		if name := filepath.Base(path); !strings.HasPrefix(name, "README") && !strings.Contains(all[filepath.Join(testenv.Root(), "README.md")], "(docs/"+name) {
			t.Errorf("the README does not list %s", name)
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors(all[target]), link[2]) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(path), link[0])
			}
		}
	}
}

func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return all
}

// The manual's configurations are mostly excerpts, so a missing key is no fault there.
func TestConfigurationsInTheManualParse(t *testing.T) {
	t.Parallel()
	sections, checked := config.Schema()["properties"].(map[string]any), 0
	for path, page := range pages(t) {
		for _, block := range blocks(page, "yaml") {
			var keys map[string]any
			_ = yaml.Unmarshal([]byte(block), &keys)
			for key := range keys {
				if sections[key] == nil || keys["jobs"] != nil {
					continue
				}
				checked++
				_, err := config.Parse(filepath.Base(path), []byte(block), commands.Names()...)
				faults, _ := err.(config.Problems) //nolint:errorlint // Parse does not wrap it
				for _, fault := range faults {
					if !strings.Contains(fault.Message, " is missing") {
						t.Error(fault)
					}
				}
			}
		}
	}
	if checked < 10 {
		t.Errorf("found only %d sections", checked)
	}
}

func TestEveryKeyIsDescribed(t *testing.T) {
	t.Parallel()
	var manual string
	for _, page := range pages(t) {
		manual += page
	}
	var walk func(schema any)
	walk = func(schema any) {
		node, _ := schema.(map[string]any)
		if node == nil {
			return
		}
		walk(node["additionalProperties"])
		walk(node["items"])
		properties, _ := node["properties"].(map[string]any)
		for key, property := range properties {
			if property.(map[string]any)["description"] == "" || !regexp.MustCompile("[`. {\n]"+key+"[`.:]").MatchString(manual) {
				t.Errorf("the key %s lacks a doc tag, or is on no page", key)
			}
			walk(property)
		}
	}
	walk(config.Schema())
}

func TestChineseReadmeHasTheSameLinksFiguresAndCommands(t *testing.T) {
	t.Parallel()
	facts := func(name string) []string {
		page := pages(t)[filepath.Join(testenv.Root(), name)]
		found := regexp.MustCompile(`\(docs/[^)]*\)|\d+(?:[.,]\d+)*`).FindAllString(page, -1)
		for line := range strings.Lines(strings.Join(blocks(page, "(?:sh|python|console)"), "")) {
			command, _, _ := strings.Cut(line, "#")
			found = append(found, command)
		}
		slices.Sort(found)
		return slices.Compact(found)
	}
	english, chinese := facts("README.md"), facts("README.zh-CN.md")
	if len(english) == 0 || !slices.Equal(english, chinese) {
		t.Errorf("the README has\n%q\nand the Chinese one has\n%q", english, chinese)
	}
}

// Each console block of the manual is a command on the demo with a broken top_k, and the output that it gives.
func TestManualShowsRealOutput(t *testing.T) {
	t.Parallel()
	var shown []string
	for _, page := range pages(t) {
		shown = append(shown, blocks(page, "console")...)
	}
	if len(shown) == 0 {
		t.Fatal("the manual shows no output")
	}
	for _, block := range shown {
		c := clitest.New(t, "", nil)
		c.Root = t.TempDir()
		if err := os.CopyFS(c.Root, os.DirFS(filepath.Join(testenv.Root(), "examples", "demo"))); err != nil {
			t.Fatal(err)
		}
		_ = os.RemoveAll(c.Path(".shardline"))
		c.Write(map[string]string{"tinyllm/kernels.py": strings.Replace(c.Read("tinyllm/kernels.py"), "-logits[i]", "logits[i]", 1)})
		command, want, _ := strings.Cut(block, "\n")
		cmd := c.Process(append([]string{"-C", "."}, strings.Fields(strings.TrimPrefix(command, "$ shardline"))...)...)
		cmd.Dir = c.Root
		got, _ := cmd.Output()
		pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$"
		if !regexp.MustCompile(pattern).Match(got) {
			t.Errorf("%s prints:\n%s", command, got)
		}
	}
}

func TestShellsCompleteTheProjectsNames(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, mixedFleet, map[string]string{"t/a.py": clitest.Script(`register_npu_ci(1, "npu-a")`, "pass")})
	for typed, want := range map[string]string{"local --pool n": "npu", "plan --pipeline p": "pr", "run --suite n": "npu-a", "local t/": "t/a.py"} {
		if got := c.Shardline(0, append([]string{cobra.ShellCompRequestCmd}, strings.Fields(typed)...)...).Stdout; !strings.HasPrefix(got, want+"\n:") {
			t.Errorf("%s: %q", typed, got)
		}
	}
	for typed, want := range map[string]cobra.ShellCompDirective{
		"check ": cobra.ShellCompDirectiveNoFileComp, "status ": cobra.ShellCompDirectiveNoFileComp,
		"run --results ": cobra.ShellCompDirectiveFilterDirs, "check -C ": cobra.ShellCompDirectiveFilterDirs,
	} {
		c.Shardline(0, append([]string{cobra.ShellCompRequestCmd}, strings.Split(typed, " ")...)...).Says(fmt.Sprintf(":%d\n", want))
	}
	c.Shardline(0, cobra.ShellCompRequestCmd, "coverage", "--backend", "").Says("xpu")
	c.Shardline(0, "completion", "bash").Says("__start_shardline")
}

func TestAWrongCallShowsARightOne(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, clitest.OnePool, nil)
	for _, call := range []string{"cancel", "flaky 3d", "check --jsn", "verdict", "run --hw cpu", "logprobs a", "completion nope", "help nope"} {
		args := strings.Fields(call)
		c.Shardline(2, args...).Says("Usage: shardline "+args[0], `"shardline `+args[0]+` --help"`)
	}
	c.Shardline(0, "help", "devices", "wait").Says("shardline devices wait")
}

// A -run or -bench pattern that matches nothing passes silently, so a renamed test would go unnoticed.
func TestGoTestCommandsInTheManualFindTests(t *testing.T) {
	t.Parallel()
	command := regexp.MustCompile("`go test ([^`]*\\./[^`]*)`")
	for path, page := range pages(t) {
		for _, match := range command.FindAllStringSubmatch(page, -1) {
			args := strings.Fields(match[1])
			dir := args[slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "./") })]
			if dir == "./..." {
				continue
			}
			prefix, pattern := "Test", ""
			if i := slices.Index(args, "-bench"); i >= 0 {
				prefix, pattern = "Benchmark", args[i+1]
			} else if i := slices.Index(args, "-run"); i >= 0 {
				pattern = args[i+1]
			}
			var names []string
			files, _ := filepath.Glob(filepath.Join(testenv.Root(), dir, "*_test.go"))
			for _, file := range files {
				source, _ := os.ReadFile(file)
				names = append(names, regexp.MustCompile(`(?m)^func `+prefix+`\w+`).FindAllString(string(source), -1)...)
			}
			if !slices.ContainsFunc(names, regexp.MustCompile(pattern).MatchString) {
				t.Errorf("%s: %s finds no test", filepath.Base(path), match[0])
			}
		}
	}
}
