package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/pyscan"
	"github.com/shardline/shardline/shards"
)

// script is what a file does when Python runs it, as far as reading can tell.
type script struct {
	*file
	guards      []int             // offsets of the __main__ blocks
	definitions []definition      // at module level
	functions   map[string]int    // the offset of each module-level function
	aliases     map[string]string // the path behind each name that comes from a module of interest
	scopes      []*scope          // the __main__ blocks as one scope, then the functions that they lead to
	scopeOf     map[string]*scope // by function
	makesRunner bool              // it builds a unittest runner of its own
	followed    int               // calls whose result was followed
}

// definition is a def or a class.
type definition struct {
	name    string
	isClass bool
	offset  int
}

// scope is the body of a function, or of the __main__ blocks if it has no name.
type scope struct {
	name  string
	steps []step
	fails bool // some step can end the process with a status other than 0
}

// step is a statement and its calls, which are named by their full paths.
type step struct {
	pyscan.Statement
	calls []pyscan.Call
}

// checkEntryPoint reports what keeps a file's tests from running, or their failure from showing.
func (f *file) checkEntryPoint() {
	s := readScript(f)
	switch {
	case len(s.guards) == 0:
		s.failf(0, `no __main__ block, so running the file runs no test; end it with if __name__ == "__main__": `+
			`and under that unittest.main() or sys.exit(pytest.main([__file__]))`)
	case !slices.ContainsFunc(s.scopes[0].steps, func(st step) bool { return len(st.calls) > 0 }):
		s.failf(s.guards[0], "the __main__ block calls nothing, so no test runs; call unittest.main() or sys.exit(pytest.main([__file__]))")
	default:
		s.checkStatus()
		s.checkReach()
	}
	s.checkDefinitions()
}

func (s *script) failf(offset int, format string, args ...any) {
	s.report(shards.Problem{EntryPoint: true}, offset, format, args...)
}

func readScript(f *file) *script {
	s := &script{file: f, functions: map[string]int{}, aliases: map[string]string{}, scopeOf: map[string]*scope{}}
	m := f.module
	var main []pyscan.Statement
	for _, line := range m.Lines {
		if first := m.Text[line.Start]; line.Indent > 0 && first != 'i' && first != 'f' {
			continue // of the many indented lines, only imports matter
		}
		switch keyword, name := m.Keyword(line); string(keyword) {
		case "import", "from":
			if isOfInterest(string(name)) || m.Mentions(line, "pytest") || m.Mentions(line, "unittest") {
				s.noteImports(m.Statements(line))
			}
		case "def", "class":
			d := definition{name: string(name), isClass: string(keyword) == "class", offset: line.Start}
			if s.definitions = append(s.definitions, d); !d.isClass {
				s.functions[d.name] = d.offset
			}
		case "if":
			if line.Indent == 0 && m.Mentions(line, "__name__") && isGuard(m.Statements(line)[0].Code[1:]) {
				s.guards = append(s.guards, line.Start)
				main = append(main, m.Statements(m.Block(line.Start)...)[1:]...)
			}
		}
	}
	s.addScope("", main)
	for i := 0; i < len(s.scopes); i++ {
		s.addCallees(s.scopes[i])
	}
	s.makesRunner = s.calls(func(call pyscan.Call) bool { return call.Name == "unittest.TextTestRunner" })
	return s
}

func isOfInterest(module string) bool {
	return module == "sys" || module == "os" || module == "subprocess"
}

// isGuard reports whether a condition holds whenever the file is run as a script.
func isGuard(condition pyscan.Code) bool {
	isMain := func(code pyscan.Code) bool {
		value, _ := code.Literal()
		return value == "__main__"
	}
	if left, right, ok := condition.Unwrap().Cut("=="); ok {
		return left.Is("__name__") && isMain(right) || isMain(left) && right.Is("__name__")
	}
	left, right, _ := condition.Unwrap().Cut("in")
	return left.Is("__name__") && len(right) == 1 && slices.ContainsFunc(right[0].Inside.Split(","), isMain)
}

func (s *script) noteImports(statements []pyscan.Statement) {
	for _, statement := range statements {
		for _, imported := range statement.Imports() {
			if module, all := strings.CutSuffix(imported.Path, ".*"); all && (module == "pytest" || module == "unittest") {
				s.aliases["main"] = module + ".main"
			} else {
				s.aliases[imported.As] = imported.Path
			}
		}
	}
}

func (s *script) addScope(name string, statements []pyscan.Statement) {
	s.noteImports(statements)
	added := &scope{name: name}
	for _, statement := range statements {
		calls := statement.Calls()
		for i, call := range calls {
			calls[i].Name = s.resolve(call.Name)
			if i > 0 && call.Name == ".main" && isLoader(calls[i-1].Name) { // as in __import__("pytest").main()
				module, _ := calls[i-1].List.Literal()
				calls[i].Name = fmt.Sprint(module, ".main")
			}
		}
		st := step{statement, calls}
		added.steps, added.fails = append(added.steps, st), added.fails || st.fails()
	}
	s.scopes, s.scopeOf[name] = append(s.scopes, added), added
}

// addCallees adds the file's own functions that a scope calls.
func (s *script) addCallees(caller *scope) {
	for _, st := range caller.steps {
		for _, call := range st.calls {
			if offset, ok := s.functions[call.Name]; ok && s.scopeOf[call.Name] == nil {
				s.addScope(call.Name, s.module.Statements(s.module.Block(offset)...)[1:])
			}
		}
	}
}

// resolve undoes the renaming that imports did to a dotted name.
func (s *script) resolve(name string) string {
	first, _, _ := strings.Cut(name, ".")
	_, own := s.functions[name]
	if path, imported := s.aliases[first]; imported && !own {
		return path + name[len(first):]
	}
	return name
}

// calls reports whether the script makes such a call.
func (s *script) calls(such func(pyscan.Call) bool) bool {
	return slices.ContainsFunc(s.scopes, func(sc *scope) bool {
		return slices.ContainsFunc(sc.steps, func(st step) bool { return slices.ContainsFunc(st.calls, such) })
	})
}
