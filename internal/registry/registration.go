package registry

import (
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/pyscan"
	"github.com/shardline/shardline/internal/suggest"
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
		for _, call := range statement.Calls() {
			backend, ok := f.backendOf(call, statement)
			if !ok {
				continue
			}
			r, ok := f.bind(call, backend, extraKeywords)
			if !f.wellPlaced(call, statement) || !ok {
				continue
			}
			if first, twice := lines[r.TestID]; twice {
				f.errorf(call.Offset, "already registered for %s in suite %q on line %d; remove one of the two", backend, r.Suite, first)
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
	lines := f.module.Mentioning("_ci")
	for _, line := range f.module.Lines {
		if line.Indent == 0 && f.module.Mentions(line, "est_time") {
			lines = append(lines, line)
		}
	}
	slices.SortFunc(lines, func(a, b pyscan.Line) int { return a.Start - b.Start })
	return slices.Compact(lines)
}

// backendOf returns the backend that a call registers for. It reports a call that only looks like a registration.
func (f *file) backendOf(call pyscan.Call, statement pyscan.Statement) (string, bool) {
	name := lastPart(call.Name)
	backend, prefixed := strings.CutPrefix(name, "register_")
	backend, suffixed := strings.CutSuffix(backend, "_ci")
	shaped := prefixed && suffixed && !strings.Contains(backend, "_")
	if shaped && slices.Contains(shards.Backends(), backend) {
		return backend, true
	}
	if whole, alone := statement.AsCall(); !shaped && (!alone || whole.Offset != call.Offset || statement.Indent > 0 || !passesEstimate(call)) {
		return "", false
	}
	var functions []string
	for _, known := range shards.Backends() {
		functions = append(functions, "register_"+known+"_ci")
	}
	nearest, edits := suggest.Nearest(name, functions)
	if shaped && isNewBackend(backend, edits) {
		f.warnf(call.Offset, "%q is none of the known backends (%s); correct it unless it is a new one", backend, strings.Join(shards.Backends(), ", "))
		return backend, true
	}
	f.errorf(call.Offset, "%s() registers nothing, though it looks like a registration; did you mean %s()?", name, nearest)
	return "", false
}

// isNewBackend tells hardware that we have not heard of, which must not turn every run red, from a slip of the keys.
func isNewBackend(backend string, editsFromKnown int) bool {
	letters := func(word string) string { return string(slices.Sorted(slices.Values([]byte(word)))) }
	switch {
	case backend == "" || backend == "gpu" || backend != strings.ToLower(backend):
		return false
	case len(backend) == 3 && strings.HasSuffix(backend, "pu"): // tpu, hpu and so on are all one letter from cpu
		return true
	}
	return editsFromKnown > 1 && !slices.ContainsFunc(shards.Backends(), func(known string) bool { return letters(known) == letters(backend) })
}

func passesEstimate(call pyscan.Call) bool {
	arguments, _ := call.Arguments()
	return slices.ContainsFunc(arguments, func(a pyscan.Argument) bool { return a.Keyword == "est_time" })
}

// wellPlaced reports a registration that is not a module-level statement of its own, called by its bare name.
func (f *file) wellPlaced(call pyscan.Call, statement pyscan.Statement) bool {
	whole, alone := statement.AsCall()
	switch name := lastPart(call.Name); {
	case name != call.Name:
		f.errorf(call.Offset, "%s() is called as an attribute, which registers nothing; import it and call it by its bare name", name)
	case statement.Indent > 0:
		f.errorf(call.Offset, "%s() is indented or inside a block, where it registers nothing; move it to module level", name)
	case !alone || whole.Offset != call.Offset:
		f.errorf(call.Offset, "%s() is assigned or part of an expression, which registers nothing; make it a statement of its own", name)
	default:
		return true
	}
	return false
}

func lastPart(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }
