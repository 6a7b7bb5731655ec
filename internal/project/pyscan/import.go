package pyscan

import (
	"strings"
)

// Import is one name that an import statement binds.
type Import struct {
	Path string // "a.b" for both `import a.b` and `from a import b`; it starts with a dot if relative
	As   string // the name under which the file uses that path
}

// maxPath is far above the length of any real module's path, which every name imported from it repeats.
const maxPath = 255

// Imports returns what the code imports, if it is an import statement.
func (c Code) Imports() []Import {
	if !c.Starts("import", "from") {
		return nil
	}
	from, names, _ := c.Cut("import")
	var base string
	if len(from) > 0 {
		base = strings.TrimSuffix(from[1:].join(), ".") + "."
	}
	var imports []Import
	for _, item := range names.Unwrap().Split(",") {
		name, alias, renamed := item.Cut("as")
		if !renamed {
			alias = name
		}
		last := name.join()
		if len(base)+len(last) <= maxPath {
			imports = append(imports, Import{Path: base + last, As: alias.join()})
		}
	}
	return imports
}
