package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shardline/shardline/internal/testenv"
)

func TestEachCannotNamesATestThatExists(t *testing.T) {
	t.Parallel()
	files, _ := doublestar.FilepathGlob(filepath.Join(testenv.Root(), "{internal,workflows}", "**", "*_test.go"))
	var source strings.Builder
	for _, file := range files {
		text, _ := os.ReadFile(file)
		source.Write(text)
	}
	tables := regexp.MustCompile(`\| cannot \| test \|\n.*\n((?:\|.*\n)+)`).FindAllStringSubmatch(pages(t)[filepath.Join(testenv.Root(), "docs", "trust.md")], -1)
	if len(tables) != 3 {
		t.Fatalf("found %d tables", len(tables))
	}
	for _, table := range tables {
		for row := range strings.Lines(table[1]) {
			for name := range strings.SplitSeq(strings.Split(row, "|")[2], ",") {
				if name = strings.Trim(name, " `"); !strings.Contains(source.String(), "\nfunc "+name+"(") {
					t.Errorf("there is no test %q for: %s", name, row)
				}
			}
		}
	}
}
