package manifest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shardline/shardline/internal/text/suggest"
	"github.com/shardline/shardline/shards"
)

// lint warns of what vLLM Ascend's own selector ignores, mostly with no message.
func (m *Manifest) lint() {
	listed := map[string]bool{}
	for _, test := range m.Tests {
		listed[test.File] = true
	}
	for _, mod := range m.modules {
		for _, entry := range mod.Tests {
			m.lintEntry(entry)
		}
		for _, skip := range mod.Skips {
			file := pathOf(skip.text)
			if file != skip.text && listed[file] {
				m.warnf(skip.line, "%s still runs, as its whole file is listed; skip the case in the file", skip.text)
			}
		}
	}
	for _, test := range m.Tests {
		listed[test.Path()] = true
	}
	for _, file := range m.files {
		if !listed[file] && m.route(file) != "" {
			m.warnf(0, "no module lists %s, so it runs only when it changes; add it to a module's tests", file)
		}
	}
	slices.SortFunc(m.Problems, shards.Problem.Compare)
	m.Problems = slices.Compact(m.Problems)
}

func (m *Manifest) lintEntry(listed entry) {
	targets, exists := m.expand(listed.text)
	unrouted := slices.IndexFunc(targets, func(target string) bool { return m.route(target) == "" })
	switch {
	case !isTestPath(listed.text):
		m.warnf(listed.line, "%s is ignored; tests must lie under %s or %s", listed.text, unitTests, e2eTests)
	case !exists:
		m.warnf(listed.line, "%s does not exist%s",
			pathOf(listed.text), suggest.DidYouMean(pathOf(listed.text), m.files))
	case unrouted >= 0:
		m.warnf(listed.line, "%s never runs, as no pattern routes it; add one to runner_mapping", targets[unrouted])
	}
}

func (m *Manifest) warnf(line int, format string, args ...any) {
	m.Problems = append(m.Problems,
		shards.Problem{File: m.file, Line: line, Message: fmt.Sprintf(format, args...), Warning: true})
}

func (m *Manifest) errorf(line int, format string, args ...any) error {
	return errors.New(shards.Problem{File: m.file, Line: line, Message: fmt.Sprintf(format, args...)}.String())
}
