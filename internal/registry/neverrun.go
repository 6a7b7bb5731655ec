package registry

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/shardline/shardline/internal/pyscan"
)

// checkReach warns of tests that the __main__ block does not lead to.
func (s *script) checkReach() {
	if s.calls(runsPytest) || s.calls(s.handsOverFile) {
		return // the file is imported afresh, and tests of every style are collected
	}
	unittest := s.calls(isUnittestMain) || s.makesRunner
	var tests []definition
	for _, d := range s.definitions {
		if d.isClass && s.hasTests(d) || !d.isClass && strings.HasPrefix(d.name, "test_") {
			tests = append(tests, d)
		}
	}
	// A name that is used somewhere may be a helper, a mixin or a test that is called by hand.
	unused := sync.OnceValue(s.unusedNames)
	for _, d := range tests {
		switch {
		case d.offset > s.guards[len(s.guards)-1]:
			s.warnf(d.offset, "%s is defined after the __main__ block, so it never runs; move that block to the end of the file", d.name)
		case unittest && d.isClass && s.hasBases(d), !unused()[d.name]:
		case unittest:
			s.warnf(d.offset, "unittest never runs %s, which is not in a TestCase; make it one, or use sys.exit(pytest.main([__file__]))", d.name)
		default:
			s.warnf(d.offset, "nothing in the __main__ block runs %s; call unittest.main() or sys.exit(pytest.main([__file__]))", d.name)
		}
	}
}

// handsOverFile reports whether a call is to a project's own launcher, which we trust to run the tests.
func (s *script) handsOverFile(call pyscan.Call) bool {
	if _, own := s.functions[call.Name]; own || strings.HasPrefix(call.Name, "unittest.") {
		return false
	}
	return slices.Contains([]string{"main", "run_tests"}, lastPart(call.Name)) ||
		strings.Contains(call.Name, "main") && call.List.Has("__file__") || strings.Contains(call.Name, "pytest")
}

// unusedNames returns the module-level names that occur only where they are defined.
func (s *script) unusedNames() map[string]bool {
	uses := map[string]int{}
	for _, statement := range s.module.Statements(s.module.Lines...) {
		for _, token := range statement.Flat() {
			uses[token.Text]++
		}
	}
	unused := map[string]bool{}
	for _, d := range s.definitions {
		unused[d.name] = uses[d.name] == 1 && uses["globals"] == 0
	}
	return unused
}

func (s *script) hasBases(class definition) bool {
	header := s.module.Statements(s.module.Block(class.offset)[0])[0].Code
	bases := header[len(header)-1].Inside
	return len(bases) > 0 && !bases.Is("object")
}

func (s *script) hasTests(class definition) bool {
	for range s.testMethods(class) {
		return true
	}
	return false
}

// testMethods yields the name and the line of each test that a class defines.
func (s *script) testMethods(class definition) iter.Seq2[[]byte, pyscan.Line] {
	return func(yield func([]byte, pyscan.Line) bool) {
		body := s.module.Block(class.offset)[1:]
		for _, line := range body {
			if line.Indent != body[0].Indent {
				continue
			}
			keyword, name := s.module.Keyword(line)
			if string(keyword) == "def" && bytes.HasPrefix(name, []byte("test")) && !yield(name, line) {
				return
			}
		}
	}
}

// checkDefinitions warns of tests that no runner would run.
func (s *script) checkDefinitions() {
	define := func(seen map[string]int, name string, offset int) {
		if earlier, twice := seen[name]; twice {
			s.warnf(earlier, "%s never runs, as line %d defines that name again; rename one of the two", name, s.module.LineNumber(offset))
		}
		seen[name] = offset
	}
	inModule, inClass := map[string]int{}, map[string]int{}
	for _, d := range s.definitions {
		if strings.HasPrefix(d.name, "test") || strings.HasPrefix(d.name, "Test") {
			define(inModule, d.name, d.offset)
		}
		if !d.isClass {
			continue
		}
		clear(inClass)
		for name, line := range s.testMethods(d) {
			define(inClass, string(name), line.Start)
			if bytes.HasPrefix(s.module.Source(line), []byte("async")) && s.isPlainTestCase(d) {
				s.warnf(line.Start, "unittest.TestCase never awaits %s; derive the class from IsolatedAsyncioTestCase", name)
			}
		}
	}
}

func (s *script) isPlainTestCase(class definition) bool {
	header := s.module.Source(s.module.Block(class.offset)[0])
	return bytes.HasSuffix(header, []byte("(unittest.TestCase):")) || bytes.HasSuffix(header, []byte("(TestCase):"))
}
