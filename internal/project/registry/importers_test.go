package registry_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/project/registry"
)

func TestEveryFormOfImportCounts(t *testing.T) {
	for source, want := range map[string]bool{
		"import base":                                               true,
		"import os, a.b.base as x":                                  true,
		"from base import X":                                        true,
		"from a import (x,\n base as y)":                            true,
		"from . import base":                                        true,
		"from ..pkg.base import *":                                  true,
		"from pkg import *":                                         true,
		"def f():\n  if x: y = 1; import base":                      true,
		"importlib.import_module('pkg.base')":                       true,
		"__import__('pkg', fromlist=['base'])":                      true,
		"NAME = 'base'\nimport_module(NAME)":                        true,
		"runpy.run_path('../pkg/base.py')":                          true,
		"from importlib import import_module as load\nload('base')": true,
		"x = (\nimport base":                                        true,
		"import \uff42ase":                                          true,
		"from pkg import \\\r\n *":                                  true,
		"pytest_plugins = ['pkg.base']":                             true,
		"from pkg.other import *":                                   false,
		"from .other import *":                                      false,
		"import basement, a as base":                                false,
		"from pkg import other":                                     false,
		"# import base\n'import base'":                              false,
		"import_module('other')\nbase = 1":                          false,
	} {
		got, err := registry.Importers(inMemory(map[string]string{"t/a.py": source, "pkg/__init__.py": ""}), []string{"t/a.py"}, []string{"pkg/base.py"})
		if err != nil || (got["t/a.py"] == "pkg/base.py") != want {
			t.Errorf("%q: got %v, %v", source, got, err)
		}
	}
}

func TestImportersFollowChainsAndCycles(t *testing.T) {
	files := map[string]string{
		"a.py": "import gone, c", "x/b.py": "import a", "c.py": "import b", "d.py": "import os",
		"self.py": "import self, e", "e.py": "import self", "p/__init__.py": "import c", "p/f.py": "from . import g", "data.py": "import notes",
	}
	names := append(slices.Collect(maps.Keys(files)), "gone.py")
	got, err := registry.Importers(inMemory(files), names, []string{"self.py", "gone.py", "notes.md"})
	want := map[string]string{"a.py": "gone.py", "x/b.py": "gone.py", "c.py": "gone.py", "p/__init__.py": "gone.py", "p/f.py": "gone.py", "e.py": "self.py"}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestStarTakesTheModulesOfOnePackage(t *testing.T) {
	files := map[string]string{
		"pkg/a.py": "from . import *", "pkg/in/b.py": "from .. import *", "pkg/c.py": "from .other import *",
		"pkg/__init__.py": "", "d.py": "from utils import *",
	}
	got, err := registry.Importers(inMemory(files), slices.Collect(maps.Keys(files)), []string{"pkg/base.py", "utils/in_no_package.py"})
	if diff := cmp.Diff(map[string]string{"pkg/a.py": "pkg/base.py", "pkg/in/b.py": "pkg/base.py"}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestImportersFollowAChainOfAnyLength(t *testing.T) {
	files := map[string]string{"other.py": "import os"}
	for i := range 30 {
		files[fmt.Sprintf("m%d.py", i+1)] = fmt.Sprintf("import m%d", i)
	}
	got, err := registry.Importers(inMemory(files), slices.Collect(maps.Keys(files)), []string{"m0.py"})
	if err != nil || len(got) != 30 || got["m30.py"] != "m0.py" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestUnreadableFileMayImportAnything(t *testing.T) {
	fsys := inMemory(map[string]string{"huge.py": strings.Repeat("#", 5<<20)})
	got, err := registry.Importers(fsys, []string{"huge.py"}, []string{"a.py"})
	if err != nil || got["huge.py"] != "a.py" {
		t.Errorf("got %v, %v", got, err)
	}
}
