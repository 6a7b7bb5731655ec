package main

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/shardline/shardline/"

// layers reads each package's layer, from 1 at the top, from the table that explains them.
// A package that is not listed has the layer of its folder, and 0 if there is none.
func layers(t *testing.T) func(name string) int {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	layerOf, layer := map[string]int{}, 0
	for _, row := range regexp.MustCompile("(?m)^\\| (\\w*) ?\\| (`.*`) \\| .* \\|$").FindAllStringSubmatch(string(page), -1) {
		if row[1] != "" {
			layer++
		}
		for name := range strings.SplitSeq(strings.ReplaceAll(row[2], "`", ""), ", ") {
			layerOf[name] = layer
		}
	}
	return func(name string) int {
		for layerOf[name] == 0 && name != "." {
			name = path.Dir(name)
		}
		return layerOf[name]
	}
}

func TestImportsPointInwards(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".", "../../bench").Output()
	if err != nil {
		t.Fatal(err)
	}
	layerOf := layers(t)
	short := strings.NewReplacer(module+"internal/", "", module, "").Replace
	for line := range strings.Lines(string(out)) {
		if !strings.HasPrefix(line, module) {
			continue
		}
		fields := strings.Fields(line)
		name := short(fields[0])
		if layerOf(name) == 0 {
			t.Errorf("docs/architecture.md does not list %s", name)
		}
		for _, imported := range fields[1:] {
			upwards := strings.HasPrefix(imported, module) && layerOf(short(imported)) < layerOf(name)
			impure := name == "shards" && slices.Contains([]string{"os", "os/exec", "net/http", "math/rand/v2"}, imported)
			if upwards || impure || strings.Contains(imported, "/go-github/") && name != "github" {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
}
