package registry

import (
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/backend"
	"github.com/shardline/shardline/internal/project/pyscan"
	"github.com/shardline/shardline/internal/text/suggest"
	"github.com/shardline/shardline/shards"
)

// registration is a test and the place of its estimate.
type registration struct {
	shards.Test
	estimate pyscan.Token
}

// registrations returns the file's good registrations, and reports the others.
func (f *file) registrations(extraKeywords []string) []registration {
	var found []registration
	lines := map[shards.TestID]int{}
	for _, statement := range f.module.Statements(f.candidateLines()...) {
		f.checkRenaming(statement)
		for _, call := range statement.Calls() {
			backendName, ok := f.backendOf(call, statement)
			if !ok {
				continue
			}
			r, ok := f.bind(call, backendName, extraKeywords)
			if !f.wellPlaced(call, statement) || !ok {
				continue
			}
			if first, twice := lines[r.TestID]; twice {
				f.errorf(call.Offset, "already registered for %s in suite %q on line %d; remove one of the two",
					backendName, r.Suite, first)
				continue
			}
			lines[r.TestID] = r.Line
			found = append(found, r)
		}
	}
	return found
}

// candidateLines returns the lines that may hold a registration, even a misplaced or misnamed one.
func (f *file) candidateLines() []pyscan.Line {
	m := f.module
	lines := slices.DeleteFunc(m.Mentioning("register_"), func(line pyscan.Line) bool {
		return !m.Mentions(line, "_ci") || !m.Mentions(line, "(") && !m.Mentions(line, "as")
	})
	for _, line := range m.Lines {
		if line.Indent == 0 && m.StartsWithCall(line) {
			lines = append(lines, line)
		}
	}
	return inOrder(lines)
}

// inOrder sorts lines, and drops the repeats.
func inOrder(lines []pyscan.Line) []pyscan.Line {
	slices.SortFunc(lines, func(a, b pyscan.Line) int { return a.Start - b.Start })
	return slices.Compact(lines)
}

// checkRenaming reports an import that gives a registering function another name.
func (f *file) checkRenaming(statement pyscan.Statement) {
	if !statement.Has("as") {
		return
	}
	for _, imported := range statement.Imports() {
		name := lastPart(imported.Path)
		_, hasForm := backendIn(name)
		if hasForm && imported.As != name {
			f.errorf(statement.Code[0].Offset, "%s is imported as %s, under which it registers nothing; keep its name",
				name, imported.As)
		}
	}
}

// backendIn returns the middle of a name of the form register_<backend>_ci.
func backendIn(name string) (backendName string, hasForm bool) {
	backendName, prefixed := strings.CutPrefix(name, "register_")
	backendName, suffixed := strings.CutSuffix(backendName, "_ci")
	return backendName, prefixed && suffixed && !strings.Contains(backendName, "_")
}

// backendOf returns the backend that a call registers for. It reports a call that only looks like a registration.
func (f *file) backendOf(call pyscan.Call, statement pyscan.Statement) (string, bool) {
	name := lastPart(call.Name)
	backendName, hasForm := backendIn(name)
	if hasForm && slices.ContainsFunc(backend.All, func(b backend.Backend) bool { return b.Name == backendName }) {
		return backendName, true
	}
	if !hasForm && (statement.Indent > 0 || !standsAlone(call, statement) || !passesEstimate(call)) {
		return "", false
	}
	const maxTypoEdits = 4 // as in register_ci
	nearest, edits := nearestFunction(name)
	switch {
	case hasForm && isNewBackend(backendName, edits):
		f.warnf(call.Offset, "%q is none of the known backends (%s); correct it unless it is a new one",
			backendName, strings.Join(backend.Names(), ", "))
		return backendName, true
	case hasForm || edits <= maxTypoEdits:
		f.errorf(call.Offset, "%s() is misspelt, and registers nothing; did you mean %s()?", name, nearest)
	case keyword(call, "est_time") != nil:
		f.warnf(call.Offset, "%s() takes an est_time but registers nothing; call a function such as %s() directly",
			name, nearest)
	}
	return "", false
}

// nearestFunction returns the registering function that a name resembles most. Swapped letters count as one edit.
func nearestFunction(name string) (nearest string, edits int) {
	letters := func(word string) string { return string(slices.Sorted(slices.Values([]byte(word)))) }
	var functions []string
	for _, backendName := range backend.Names() {
		function := "register_" + backendName + "_ci"
		if letters(function) == letters(name) {
			return function, 1
		}
		functions = append(functions, function)
	}
	return suggest.Nearest(name, functions)
}

// isNewBackend tells hardware that we have not heard of, which must not turn every run red, from a typo.
func isNewBackend(backendName string, editsFromKnown int) bool {
	if backendName == "" || backendName == "gpu" || backendName != strings.ToLower(backendName) {
		return false
	}
	// tpu and hpu are one letter from cpu.
	return editsFromKnown > 1 || len(backendName) == 3 && strings.HasSuffix(backendName, "pu")
}

func passesEstimate(call pyscan.Call) bool {
	return keyword(call, "est_time") != nil || len(call.List) > 0 && call.List[0].Kind == pyscan.Number
}

func standsAlone(call pyscan.Call, statement pyscan.Statement) bool {
	whole, ok := statement.AsCall()
	return ok && whole.Offset == call.Offset
}

// wellPlaced reports a registration that is not a module-level statement of its own, called by its bare name.
func (f *file) wellPlaced(call pyscan.Call, statement pyscan.Statement) bool {
	name := lastPart(call.Name)
	switch {
	case name != call.Name:
		f.errorf(call.Offset,
			"%s() is called as an attribute, which registers nothing; import it and call it by its bare name", name)
	case statement.Indent > 0:
		f.errorf(call.Offset, "%s() is indented or inside a block, where it registers nothing; move it to module level",
			name)
	case !standsAlone(call, statement):
		f.errorf(call.Offset,
			"%s() is assigned or part of an expression, which registers nothing; make it a statement of its own", name)
	default:
		return true
	}
	return false
}

func lastPart(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }
