package registry

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/shardline/shardline/internal/project/pyscan"
)

// checkDefinitions warns of tests that no runner would run.
func (s *script) checkDefinitions() {
	var tests []definition
	for _, d := range s.definitions {
		if d.isTest() {
			tests = append(tests, d)
		}
		s.checkShadowed(d.tests)
		for _, test := range d.tests {
			isAsync := bytes.HasPrefix(s.module.Source(test.block[0]), []byte("async"))
			if isAsync && s.resolve(d.bases) == "unittest.TestCase" {
				s.neverRunsf(s.isPlain(d) && s.isPlain(test), test.offset,
					"unittest.TestCase never awaits %s; derive the class from IsolatedAsyncioTestCase", test.name)
			}
		}
	}
	s.checkShadowed(tests)
}

// checkShadowed warns of tests that a later one of the same name replaces.
func (s *script) checkShadowed(tests []definition) {
	latest := make(map[string]definition, len(tests))
	for _, test := range tests {
		if earlier, twice := latest[test.name]; twice {
			s.neverRunsf(s.isPlain(earlier) && !s.isKept(earlier, test), test.offset,
				"%s is defined again, so the one on line %d never runs; rename one of the two",
				test.name, s.module.LineNumber(earlier.offset))
		}
		latest[test.name] = test
	}
}

// isKept reports whether a definition may live on after the later one: in an alias, a call or a base class.
func (s *script) isKept(earlier, later definition) bool {
	between := s.module.Text[earlier.block[len(earlier.block)-1].End:later.block[0].End]
	isNotName := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	uses := 0
	for word := range bytes.FieldsFuncSeq(between, isNotName) {
		if string(word) == earlier.name {
			uses++
		}
	}
	return uses > 1 // the later header has it once
}

// plainDecorators start the decorators that neither run what they wrap nor give it another name.
var plainDecorators = []string{"pytest.mark.", "unittest.", "mock.", "patch", "skip", "torch."}

// isPlain reports whether a definition can be reached only by its own name.
func (s *script) isPlain(d definition) bool {
	return !slices.ContainsFunc(d.decorators, func(line pyscan.Line) bool {
		name := strings.TrimSpace(string(s.module.Source(line)[1:]))
		return !slices.ContainsFunc(plainDecorators, func(start string) bool { return strings.HasPrefix(name, start) })
	})
}
