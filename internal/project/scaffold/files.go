// Package scaffold writes a repository's first configuration, and keeps its workflows in step with the configuration.
package scaffold

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/text/textfile"
	"github.com/shardline/shardline/shards"
	"github.com/shardline/shardline/workflows"
)

// stamp starts each workflow, and ends in a digest of the rest. That tells init's own files from a person's work.
const stamp = `# Written by "shardline init": change the configuration and run that again. `

const maxWorkflowSize = 4 << 20

func stampOf(body string) string { return fmt.Sprintf("%s%.6x", stamp, sha256.Sum256([]byte(body))) }

// Workflow is a file that init writes, or once wrote.
type Workflow struct {
	// Path is relative to the repository's root.
	Path string
	// Want and Have are the texts that should be there and that are; "" stands for no file.
	Want, Have string
}

// Edited reports whether the file holds a person's work.
func (w Workflow) Edited() bool {
	first, body, _ := strings.Cut(w.Have, "\n")
	return w.Have != "" && first != stampOf(body)
}

// Generated reports whether init once wrote the file, whatever was edited since.
func (w Workflow) Generated() bool { return strings.HasPrefix(w.Have, stamp) }

// Stale reports whether the file was made from another configuration or by another release, whatever was edited since.
func (w Workflow) Stale() bool {
	have, _, _ := strings.Cut(w.Have, "\n")
	want, _, _ := strings.Cut(w.Want, "\n")
	return have != want
}

// Apply writes or removes the file.
func (w Workflow) Apply(root string) error {
	if w.Want == "" {
		return os.Remove(filepath.Join(root, w.Path))
	}
	return Write(filepath.Join(root, w.Path), w.Want)
}

// Write puts a whole file in place, and makes its folder if need be.
func Write(file, text string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(file, []byte(text), 0o666, renameio.WithTempDir(filepath.Dir(file)))
}

// Wanted returns the text that init writes for each workflow of a configuration, by path.
func Wanted(c *config.Config, configPath string) (map[string]string, error) {
	files, err := workflows.Render(c, configPath)
	for file, body := range files {
		files[file] = stampOf(body) + "\n" + body
	}
	return files, err
}

// CompareWorkflows compares the workflows under root with those of a configuration, which stands at configPath under root.
func CompareWorkflows(root string, c *config.Config, configPath string) ([]Workflow, error) {
	wanted, err := Wanted(c, configPath)
	if err != nil {
		return nil, err
	}
	present, _ := fs.Glob(os.DirFS(root), path.Join(workflows.Dir, workflows.File("*"))) // the pattern is well formed
	paths := slices.AppendSeq(present, maps.Keys(wanted))
	slices.Sort(paths)
	var all []Workflow
	for _, file := range slices.Compact(paths) {
		have, err := textfile.Read(filepath.Join(root, file), maxWorkflowSize)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		workflow := Workflow{Path: file, Want: wanted[file], Have: string(have)}
		if workflow.Want != "" || workflow.Generated() {
			all = append(all, workflow)
		}
	}
	return all, nil
}

// Check warns of workflows that lag behind the configuration. A project that has none from init hears nothing.
func Check(root string, c *config.Config, configPath string) (problems []shards.Problem) {
	if present, _ := fs.Glob(os.DirFS(root), path.Join(workflows.Dir, workflows.File("*"))); len(present) == 0 {
		return nil
	}
	all, err := CompareWorkflows(root, c, configPath)
	if err != nil {
		return []shards.Problem{{File: configPath, Message: err.Error(), Warning: true}}
	}
	for _, workflow := range all {
		fix := `run "shardline init"`
		if workflow.Edited() {
			fix = `it has edits of its own, which "shardline init --force" would drop`
		}
		if workflow.Stale() {
			problems = append(problems, shards.Problem{File: workflow.Path, Message: "the workflow does not match the configuration; " + fix, Warning: true})
		}
	}
	lacking := missing(root, c)
	if lacksAction(root, c) {
		lacking = append(lacking, "the Action is not at "+c.Workflows.Action+`, so no workflow can run; "shardline init" says how to supply it`)
	}
	for _, message := range lacking {
		problems = append(problems, shards.Problem{File: configPath, Message: message, Warning: true})
	}
	return problems
}

func exists(fsys fs.FS, pattern string) bool {
	found, _ := fs.Glob(fsys, path.Clean(pattern)) // the configuration allows no malformed one
	return len(found) > 0
}

func lacksAction(root string, c *config.Config) bool {
	return c.Workflows.LocalAction() && !exists(os.DirFS(root), c.Workflows.Action+"/action.y*ml")
}

// missing names the project's own files that the workflows use, and that it has yet to supply.
func missing(root string, c *config.Config) (problems []string) {
	need := func(pattern, message string) {
		if !exists(os.DirFS(root), pattern) {
			problems = append(problems, message)
		}
	}
	if prepare := c.Workflows.Prepare; prepare != "" {
		need(prepare+"/action.y*ml", "workflows.prepare names "+prepare+", which has no action.yml")
	}
	for _, name := range c.PipelineNames() {
		for _, job := range slices.Concat(c.Pipelines[name].Build, c.Pipelines[name].Require) {
			file := path.Join(workflows.Dir, job+".yml")
			need(file, fmt.Sprintf(`the pipeline %s calls %s, which is not there; write it with "on: workflow_call" and an input named commit`, name, file))
		}
	}
	return problems
}
