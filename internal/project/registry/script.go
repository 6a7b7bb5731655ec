package registry

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/project/pyscan"
)

// script is what a file does when Python runs it, as far as reading can tell.
type script struct {
	*file
	mainBlocks  []int                    // offsets of the __main__ blocks
	definitions []definition             // at module level
	functions   map[string][]pyscan.Line // the block of each module-level function
	aliases     map[string]string        // the path behind each name that comes from a module of interest
	scopes      []*scope                 // the __main__ blocks as one scope, then the functions that they lead to
	scopeOf     map[string]*scope        // by function
	makesRunner bool                     // it builds a unittest runner of its own

	followed, followedTokens int // the work spent on following results
}

// definition is a def or a class.
type definition struct {
	name    string
	offset  int
	block   []pyscan.Line // the header, then the body
	isClass bool
	bases   string       // of a class, as written; "" for none
	tests   []definition // of a class

	decorators []pyscan.Line
}

// scope is the body of a function, or of the __main__ blocks if it has no name.
type scope struct {
	name  string
	stmts []stmt
	fails bool // some statement can end the process with a status other than 0
}

// stmt is a statement and its calls, which are named by their full paths.
type stmt struct {
	pyscan.Statement
	calls []pyscan.Call
}

func readScript(f *file) *script {
	s := &script{
		file:      f,
		functions: map[string][]pyscan.Line{},
		aliases:   map[string]string{},
		scopeOf:   map[string]*scope{},
	}
	m := f.module
	var main []pyscan.Statement
	for i, line := range m.Lines {
		if line.Indent > 0 && !startsLikeImport(m.Source(line)) {
			continue
		}
		keyword, name := m.Keyword(line)
		switch string(keyword) {
		case "import":
			if m.Mentions(line, "as") || m.Mentions(line, ";") {
				s.noteImports(m.Statements(line))
			}
		case "from":
			ofInterest := slices.Contains([]string{"pytest", "unittest", "sys", "os", "subprocess"}, string(name))
			if ofInterest || m.Mentions(line, ";") {
				s.noteImports(m.Statements(line))
			}
		case "def":
			d := readDefinition(m, string(name), i)
			s.definitions = append(s.definitions, d)
			s.functions[d.name] = d.block
		case "class":
			s.definitions = append(s.definitions, readClass(m, string(name), i))
		case "if":
			if m.Mentions(line, "__name__") && isMainCondition(m.Statements(line)[0].Code[1:]) {
				s.mainBlocks = append(s.mainBlocks, line.Start)
				main = append(main, m.Statements(m.Block(i)...)[1:]...)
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

// startsLikeImport is quick, as it is asked of every indented line.
func startsLikeImport(line []byte) bool {
	return len(line) > 4 && (string(line[:4]) == "from" || string(line[:4]) == "impo")
}

// readDefinition reads the def or class whose header is m.Lines[at].
func readDefinition(m *pyscan.Module, name string, at int) definition {
	first := at
	for first > 0 && m.Source(m.Lines[first-1])[0] == '@' {
		first--
	}
	return definition{name: name, offset: m.Lines[at].Start, block: m.Block(at), decorators: m.Lines[first:at]}
}

func readClass(m *pyscan.Module, name string, at int) definition {
	class := readDefinition(m, name, at)
	class.isClass = true
	block := class.block
	_, rest, _ := bytes.Cut(m.Source(block[0]), []byte("("))
	bases, _, _ := bytes.Cut(rest, []byte(")"))
	bases = bytes.TrimSpace(bases)
	if string(bases) != "object" {
		class.bases = string(bases)
	}
	for i, line := range block[1:] {
		if line.Indent != block[1].Indent {
			continue
		}
		keyword, name := m.Keyword(line)
		if string(keyword) == "def" && bytes.HasPrefix(name, []byte("test")) {
			class.tests = append(class.tests, readDefinition(m, string(name), at+1+i))
		}
	}
	return class
}

func (d definition) isTest() bool {
	if d.isClass {
		return len(d.tests) > 0 || strings.HasPrefix(d.name, "Test") && d.bases != "" // it may inherit its tests
	}
	return strings.HasPrefix(d.name, "test_") || d.name == "test"
}

// isMainCondition reports whether a condition holds whenever the file is run as a script.
func isMainCondition(condition pyscan.Code) bool {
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
			module, all := strings.CutSuffix(imported.Path, ".*")
			if all && (module == "pytest" || module == "unittest") {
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
		st := stmt{statement, calls}
		added.stmts = append(added.stmts, st)
		added.fails = added.fails || st.fails()
	}
	s.scopes = append(s.scopes, added)
	s.scopeOf[name] = added
}

// addCallees adds the file's own functions that a scope calls.
func (s *script) addCallees(caller *scope) {
	for _, st := range caller.stmts {
		for _, call := range st.calls {
			block, ok := s.functions[call.Name]
			if ok && s.scopeOf[call.Name] == nil {
				s.addScope(call.Name, s.module.Statements(block...)[1:])
			}
		}
	}
}

// resolve undoes the renaming that imports did to a dotted name.
func (s *script) resolve(name string) string {
	first, _, _ := strings.Cut(name, ".")
	_, own := s.functions[name]
	path, imported := s.aliases[first]
	if imported && !own {
		return path + name[len(first):]
	}
	return name
}

// calls reports whether the script makes such a call.
func (s *script) calls(such func(pyscan.Call) bool) bool {
	return slices.ContainsFunc(s.scopes, func(sc *scope) bool {
		return slices.ContainsFunc(sc.stmts, func(st stmt) bool { return slices.ContainsFunc(st.calls, such) })
	})
}
