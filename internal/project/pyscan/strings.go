package pyscan

import "iter"

var startsStringOrComment = setOf(`"'#`, false)

// Strings yields what is between the quotes of each string in a line, as it is written.
// A line that is one plain string and nothing else is documentation, and yields nothing.
func (m *Module) Strings(line Line) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		text := m.Source(line)
		for at := 0; ; {
			start := skipUntil(text, at, &startsStringOrComment)
			if start == len(text) {
				return
			}
			if text[start] == '#' {
				at = skipComment(text, start)
				continue
			}
			q := quotingAt(text, start)
			at, _ = skipString(text, start, 0) // Load has accepted it
			_, isPrefix := parsePrefix(text[:start])
			isAlone := isPrefix && !q.formatted && skipBlank(text, at) == len(text)
			if isAlone || at <= start || !yield(text[start+q.width:at-q.width]) {
				return
			}
		}
	}
}
