package registry

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/project/pyscan"
)

// checkReachable warns of tests that the __main__ block does not lead to.
func (s *script) checkReachable() {
	if s.calls(runsPytest) || s.calls(s.callsLauncher) {
		return // the file is imported afresh, and tests of every style are collected
	}
	unittest := s.calls(isUnittestMain) || s.makesRunner
	var maybeUnused []definition
	for _, d := range s.definitions {
		switch {
		case !d.isTest():
		case d.offset > s.mainBlocks[len(s.mainBlocks)-1]:
			s.warnf(d.offset,
				"%s is defined after the __main__ block, so it never runs; move that block to the end of the file",
				d.name)
		case unittest && d.bases != "":
		default:
			maybeUnused = append(maybeUnused, d)
		}
	}
	for _, d := range s.unused(maybeUnused) {
		if unittest {
			s.warnf(d.offset, "unittest never runs %s, which is not in a TestCase; "+
				"make it one, or use sys.exit(pytest.main([__file__]))", d.name)
		} else if !s.wrapsMain(d) {
			s.warnf(d.offset,
				"nothing in the __main__ block runs %s; call unittest.main() or sys.exit(pytest.main([__file__]))",
				d.name)
		}
	}
}

// checkPytestArguments warns of a pytest.main() that leaves out the file's tests.
func (s *script) checkPytestArguments(call pyscan.Call) {
	ownFile := call.List.Has("__file__")
	var otherFile string
	onlyOptions := true
	for _, token := range call.List.Flat() {
		value, _ := pyscan.Code{token}.Literal()
		text, _ := value.(string)
		onlyOptions = onlyOptions && (token.Kind == pyscan.Group || token.Text == "," || strings.HasPrefix(text, "-"))
		switch {
		case text == "--collect-only" || text == "--co":
			s.warnf(token.Offset, "with %s pytest runs no test; remove that option", text)
		case strings.Contains(text, path.Base(s.path)):
			ownFile = true
		case strings.HasSuffix(text, ".py"):
			otherFile = text
		}
	}
	if onlyOptions {
		s.warnf(call.Offset,
			"pytest is given no file, so it runs whatever it finds, and perhaps not this one; pass [__file__]")
	} else if otherFile != "" && !ownFile {
		s.warnf(call.Offset, "pytest is given %s and not this file; pass __file__", otherFile)
	}
}

// callsLauncher reports whether a call is to a project's own launcher, which we trust to run the tests.
func (s *script) callsLauncher(call pyscan.Call) bool {
	_, own := s.functions[call.Name]
	if own || strings.HasPrefix(call.Name, "unittest.") {
		return false
	}
	return slices.Contains([]string{"main", "run_tests"}, lastPart(call.Name)) ||
		strings.Contains(call.Name, "main") && call.List.Has("__file__") || strings.Contains(call.Name, "pytest")
}

// unused keeps the definitions whose name occurs nowhere else. The others may be helpers, mixins or called by hand.
func (s *script) unused(definitions []definition) []definition {
	if len(definitions) == 0 {
		return nil
	}
	uses := map[string]int{"globals": 0} // through globals() a script can call its tests without naming them
	for _, d := range definitions {
		uses[d.name] = 0
	}
	for name := range s.module.Names() {
		if count, wanted := uses[string(name)]; wanted {
			uses[string(name)] = count + 1
		}
	}
	return slices.DeleteFunc(definitions, func(d definition) bool { return uses[d.name] > 1 || uses["globals"] > 0 })
}

// wrapsMain reports whether a test ends by calling the same main() as the __main__ block.
func (s *script) wrapsMain(test definition) bool {
	return s.scopeOf["main"] != nil && string(s.module.Source(test.block[len(test.block)-1])) == "main()"
}

// checkDefinitions warns of tests that no runner would run.
func (s *script) checkDefinitions() {
	define := func(lines map[string]int, name string, offset int) {
		if earlier, twice := lines[name]; twice {
			s.warnf(offset, "%s is defined again, so the one on line %d never runs; rename one of the two",
				name, earlier)
		}
		lines[name] = s.module.LineNumber(offset)
	}
	inModule := map[string]int{}
	for _, d := range s.definitions {
		if d.isTest() {
			define(inModule, d.name, d.offset)
		}
		inClass := make(map[string]int, len(d.tests))
		for _, test := range d.tests {
			define(inClass, test.name, test.line.Start)
			isAsync := bytes.HasPrefix(s.module.Source(test.line), []byte("async"))
			if isAsync && s.resolve(d.bases) == "unittest.TestCase" {
				s.warnf(test.line.Start,
					"unittest.TestCase never awaits %s; derive the class from IsolatedAsyncioTestCase", test.name)
			}
		}
	}
}
