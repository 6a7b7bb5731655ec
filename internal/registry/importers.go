package registry

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/shardline/shardline/internal/pyscan"
)

// Importers returns those of files that import a changed file, directly or not, each with the changed file it leads to.
//
// Tests import through sys.path, so an import matches every file of that module name. A changed file need not exist
// any more. A file that exists but cannot be read may import anything. Only a root that cannot be read is an error.
func Importers(fsys fs.FS, files, changed []string) (map[string]string, error) {
	leadsTo := map[string]string{}
	queue := slices.Sorted(slices.Values(changed))
	queue = slices.DeleteFunc(queue, func(file string) bool { return path.Ext(file) != ".py" })
	if len(queue) == 0 {
		return leadsTo, nil
	}
	if _, err := fs.Stat(fsys, "."); err != nil {
		return nil, err
	}
	importersOf := indexImports(fsys, files)
	for direct := len(queue); len(queue) > 0; queue, direct = queue[1:], direct-1 {
		imported, origin := queue[0], queue[0]
		if direct <= 0 {
			origin = leadsTo[imported]
		}
		for _, name := range moduleNames(imported) {
			for _, importer := range importersOf[name] {
				if _, known := leadsTo[importer]; !known && importer != origin {
					leadsTo[importer] = origin
					queue = append(queue, importer)
				}
			}
		}
	}
	return leadsTo, nil
}

// anyModule is a name that every file has.
const anyModule = "*"

// moduleNames returns the names under which an import may reach a file.
func moduleNames(file string) []string {
	name, folder := strings.TrimSuffix(path.Base(file), ".py"), path.Base(path.Dir(file))
	if name == "__init__" {
		return []string{folder, anyModule}
	}
	return []string{name, folder + ".*", anyModule}
}

// indexImports returns, for each module name, the files that may import it.
func indexImports(fsys fs.FS, files []string) map[string][]string {
	importersOf := map[string][]string{}
	r := reader{fsys: fsys}
	for _, file := range slices.Sorted(slices.Values(files)) {
		var names []string
		err := r.load(file)
		switch _, broken := errors.AsType[*pyscan.Error](err); {
		case err == nil:
			names = importedNames(&r.module, file)
		case broken:
			names = words(r.buffer.String())
		case !errors.Is(err, fs.ErrNotExist):
			names = []string{anyModule}
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			importersOf[name] = append(importersOf[name], file)
		}
	}
	return importersOf
}

// importedNames returns every part of every path that a module imports.
func importedNames(m *pyscan.Module, file string) []string {
	var names []string
	computed := false
	for _, statement := range m.Statements(inOrder(slices.Concat(m.Mentioning("import"), m.Mentioning("run_"), m.Mentioning("_file_location")))...) {
		for _, imported := range statement.Imports() {
			parts := strings.Split(imported.Path, ".")
			if parts[0] == "" { // relative, so through the packages above the file
				parts = append(parts, strings.Split(path.Dir(file), "/")...)
			}
			if star := slices.Index(parts, "*"); star >= 0 { // a package's __all__ can name the modules in it
				parts = slices.Delete(parts, star, star+1)
				for _, part := range parts {
					names = append(names, part+".*")
				}
			}
			names = append(names, parts...)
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
				names, computed = append(names, words(text)...), computed || err != nil
			}
		}
	}
	if computed { // the name is most likely spelt somewhere else in the file
		names = append(names, words(string(m.Text))...)
	}
	return names
}

// isLoader reports whether a function imports a module that is named at run time.
func isLoader(function string) bool {
	return slices.Contains([]string{"import_module", "__import__", "importorskip", "spec_from_file_location", "run_path", "run_module"},
		lastPart(function))
}

// words returns, once each, the parts of a text that could name a module.
func words(text string) []string {
	found := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }) {
		found[word] = true
	}
	return slices.Collect(maps.Keys(found))
}
