package registry

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/shardline/shardline/internal/project/pyscan"
)

// searchBudget is about how many searches of a file for a name take as long as reading its imports.
const searchBudget = 12

// importIndex tells who imports a module. Most test files are imported by nothing, so it reads the imports only of
// files whose bytes could name one that is asked about.
type importIndex struct {
	fsys        fs.FS
	unread      []string
	importersOf map[string][]string // by module name
	searches    int
}

// load completes importersOf for the names of the modules.
func (x *importIndex) load(modules []string) {
	x.searches += 1 + len(modules) // one for reading the files again
	wanted := func(file string, text []byte) bool {
		return x.searches > searchBudget || mayImport(file, text, modules)
	}
	var (
		names   = make([][]string, len(x.unread))
		done    = make([]bool, len(x.unread))
		next    atomic.Int64
		workers sync.WaitGroup
	)
	for range readers() {
		workers.Go(func() {
			r := reader{fsys: x.fsys}
			for i := int(next.Add(1)) - 1; i < len(x.unread); i = int(next.Add(1)) - 1 {
				names[i], done[i] = r.imports(x.unread[i], wanted)
			}
		})
	}
	workers.Wait()
	var left []string
	for i, file := range x.unread {
		if !done[i] {
			left = append(left, file)
		}
		for _, name := range names[i] {
			x.importersOf[name] = append(x.importersOf[name], file)
		}
	}
	x.unread = left
}

// imports returns the module names that a file may import, unless its text is not wanted.
func (r *reader) imports(file string, wanted func(file string, text []byte) bool) (names []string, done bool) {
	err := r.read(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		names = []string{anyModule}
	case !wanted(file, r.buffer.Bytes()):
		return nil, false
	case r.module.Load(r.buffer.Bytes()) != nil:
		names = words(r.buffer.String())
	default:
		names = importedNames(&r.module, file)
	}
	slices.Sort(names)
	return slices.Compact(names), true
}

// mayImport is false only if the file cannot import one of the modules under any of its [moduleNames].
func mayImport(file string, text []byte, modules []string) bool {
	return importsStar(text) || hasNonASCIILetter(text) || slices.ContainsFunc(modules, func(module string) bool {
		name := moduleName(module)
		// A relative import names the packages above the file without spelling them.
		return strings.Contains(path.Dir(file), name) || pyscan.Contains(text, name)
	})
}

func importsStar(text []byte) bool {
	for before := range bytes.SplitSeq(text, []byte("*")) {
		if bytes.HasSuffix(bytes.TrimRight(before, " \t\f\\\r\n"), []byte("import")) {
			return true
		}
	}
	return false
}

// hasNonASCIILetter reports whether a name in the text may be spelt in other bytes than its file's: Python normalises
// names, and reads other encodings than UTF-8.
func hasNonASCIILetter(text []byte) bool {
	for len(text) > 0 {
		for len(text) > 8 && binary.LittleEndian.Uint64(text)&0x8080808080808080 == 0 {
			text = text[8:]
		}
		r, size := utf8.DecodeRune(text)
		if r >= utf8.RuneSelf && (r == utf8.RuneError || unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Pc)) {
			return true
		}
		text = text[size:]
	}
	return false
}
