package registry

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/shardline/shardline/internal/project/pyscan"
)

// Importers returns those of files that import a changed file, directly or not, each with a changed file it leads to.
//
// Tests import through sys.path, so an import matches every file of that module name. A changed file need not exist
// any more. A file that exists but cannot be read may import anything. Only a root that cannot be read is an error.
func Importers(fsys fs.FS, files, changed []string) (map[string]string, error) {
	if _, err := fs.Stat(fsys, "."); err != nil {
		return nil, err
	}
	index := importIndex{fsys: fsys, unread: slices.Sorted(slices.Values(files)), importersOf: map[string][]string{}}
	leadsTo, origins := map[string]string{}, map[string]string{}
	for _, file := range changed {
		if path.Ext(file) == ".py" {
			origins[file] = file
		}
	}
	for len(origins) > 0 {
		reached := slices.Sorted(maps.Keys(origins))
		next := map[string]string{}
		index.load(reached)
		for _, file := range reached {
			for _, name := range moduleNames(fsys, file) {
				for _, importer := range index.importersOf[name] {
					if leadsTo[importer] == "" && importer != origins[file] {
						leadsTo[importer], next[importer] = origins[file], origins[file]
					}
				}
			}
		}
		origins = next
	}
	return leadsTo, nil
}

// anyModule is a name that every file has.
const anyModule = "*"

// moduleName returns the name by which a file is imported.
func moduleName(file string) string {
	if path.Base(file) == "__init__.py" {
		return path.Base(path.Dir(file))
	}
	return strings.TrimSuffix(path.Base(file), ".py")
}

// moduleNames returns the names under which an import may reach a file.
func moduleNames(fsys fs.FS, file string) []string {
	names := []string{moduleName(file), anyModule}
	folder := path.Dir(strings.TrimSuffix(file, "/__init__.py"))
	if _, err := fs.Stat(fsys, path.Join(folder, "__init__.py")); err == nil { // its __all__ may name the file
		names = append(names, path.Base(folder)+".*")
	}
	return names
}

// importedNames returns every part of every path that a module imports.
func importedNames(m *pyscan.Module, file string) []string {
	var names []string
	computed := bytes.Contains(m.Text, []byte("pytest_plugins"))
	lines := slices.Concat(m.Mentioning("import"), m.Mentioning("run_"), m.Mentioning("_file_location"))
	for _, statement := range m.Statements(inOrder(lines)...) {
		for _, imported := range statement.Imports() {
			names = append(names, namesInPath(imported.Path, file)...)
			computed = computed || isLoader(imported.Path) && imported.As != lastPart(imported.Path)
		}
		for _, call := range statement.Calls() {
			if !isLoader(call.Name) {
				continue
			}
			arguments, _ := call.Arguments()
			for _, argument := range arguments {
				value, err := argument.Value.Literal()
				text, _ := value.(string)
				names = append(names, words(text)...)
				computed = computed || err != nil
			}
		}
	}
	if computed { // the name is most likely spelt somewhere else in the file
		names = append(names, words(string(m.Text))...)
	}
	return names
}

// namesInPath returns the modules that a file loads by importing a dotted path.
func namesInPath(dotted, file string) []string {
	parts := strings.Split(dotted, ".")
	if parts[0] == "" { // relative, so through the packages above the file
		parts = append(strings.Split(path.Dir(file), "/"), parts...)
	}
	last := len(parts) - 1
	if last == 0 || parts[last] != "*" {
		return parts
	}
	names := slices.Clone(parts[:last])
	starred := parts[last-1 : last]
	if starred[0] == "" { // only dots
		starred = parts[:last]
	}
	for _, name := range starred {
		names = append(names, name+".*") // a package's __all__ can name the modules in it
	}
	return names
}

// isLoader reports whether a function imports a module that is named at run time.
func isLoader(function string) bool {
	return slices.Contains([]string{
		"import_module", "__import__", "importorskip", "spec_from_file_location", "run_path", "run_module",
	}, lastPart(function))
}

// words returns, once each, the parts of a text that could name a module.
func words(text string) []string {
	found := map[string]bool{}
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		found[word] = true
	}
	return slices.Collect(maps.Keys(found))
}
