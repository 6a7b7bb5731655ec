package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shardline/shardline/internal/text/suggest"
	"github.com/shardline/shardline/internal/text/yamldoc"
)

const maxModules = 1000

// module is an item of the first YAML document.
type module struct {
	Name     string
	Optional *bool // true unless given
	CPUOnly  bool  `yaml:"cpu_only"`
	Base     entries
	Sources  entries `yaml:"source_file_dependencies"`
	Excluded entries `yaml:"exclude_source_file_dependencies"`
	Tests    entries
	Skips    entries `yaml:"skip_tests"`

	line int
}

var moduleKeys = []string{
	"name", "optional", "cpu_only", "base", "source_file_dependencies", "exclude_source_file_dependencies",
	"tests", "skip_tests", "required_pr_labels",
}

// tables is the second YAML document.
type tables struct {
	Estimates map[string]float64 `yaml:"estimated_times"`
	Mapping   yaml.Node          `yaml:"runner_mapping"` // its order matters
	Partition map[string]int
}

// entry is a name, path or target, and where it is written.
type entry struct {
	text   string
	line   int
	reason string // of a skip
}

// entries is a list, which may be written as one string.
type entries []entry

func (e *entries) UnmarshalYAML(node *yaml.Node) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	for _, item := range items {
		var text string
		if err := item.Decode(&text); err != nil {
			return err
		}
		file := pathOf(text)
		*e = append(*e, entry{
			text:   path.Clean(file) + text[len(file):],
			line:   item.Line,
			reason: joinComments(item.HeadComment, item.LineComment),
		})
	}
	return nil
}

func (e entries) contain(name string) bool {
	return slices.ContainsFunc(e, func(parent entry) bool { return within(name, parent.text) })
}

// joinComments makes one line of YAML comments.
func joinComments(comments ...string) string {
	words := strings.Fields(strings.Join(comments, " "))
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "#" }), " ")
}

func (m *Manifest) decode(text []byte) error {
	var items []yaml.Node
	documents, err := yamldoc.Parse(text)
	for i, into := range []any{&items, &m.tables} {
		if err == nil && i < len(documents) {
			err = documents[i].Decode(into)
		}
	}
	if err != nil {
		return fmt.Errorf("%s is not a list of modules followed by a document of tables: %w", m.file, err)
	}
	if len(items) == 0 || len(items) > maxModules {
		return m.errorf(0, "it has %d modules; there must be 1 to %d", len(items), maxModules)
	}
	for _, item := range items {
		mod := &module{line: item.Line}
		if err := item.Decode(mod); err != nil {
			return fmt.Errorf("%s: %w", m.file, err)
		}
		for pair := range slices.Chunk(item.Content, 2) {
			key := pair[0]
			switch {
			case key.Value == "skip_tests":
				mod.explainSkips(joinComments(key.HeadComment, key.LineComment))
			case key.Value != "<<" && !slices.Contains(moduleKeys, key.Value):
				m.warnf(key.Line, "the key %s is ignored%s", key.Value, suggest.DidYouMean(key.Value, moduleKeys))
			}
		}
		m.modules = append(m.modules, mod)
	}
	return nil
}

// explainSkips completes each skip's reason. The format has no key for one, so authors write a comment.
func (mod *module) explainSkips(comment string) {
	for i, skip := range mod.Skips {
		reason := fmt.Sprintf("in skip_tests of the module %s: %s", mod.Name, cmp.Or(skip.reason, comment))
		mod.Skips[i].reason = strings.TrimSuffix(reason, ": ")
	}
}

func (m *Manifest) checkEstimates() error {
	const week = 7 * 24 * 3600
	for _, target := range slices.Sorted(maps.Keys(m.tables.Estimates)) {
		seconds := m.tables.Estimates[target]
		if !(seconds >= 0 && seconds <= week) {
			return m.errorf(0, "the estimated time of %s is %v; write seconds, from 0 to %d", target, seconds, week)
		}
	}
	return nil
}
