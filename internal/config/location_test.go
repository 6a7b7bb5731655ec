package config

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/testenv"
)

func TestLocationNamesTheRootFromASubfolder(t *testing.T) {
	root := testenv.Tree(t, map[string]string{DefaultPath: "retries: 0\n", "sub/x": ""})
	_, err := Location{Root: filepath.Join(root, "sub")}.LoadConfig()
	if err == nil || !strings.Contains(err.Error(), "add -C "+root) {
		t.Errorf("got %v", err)
	}
	for file, want := range map[string]string{"": DefaultPath, "ci/own.yml": "ci/own.yml", "/elsewhere.yml": DefaultPath} {
		if got := (Location{Root: root, ConfigFile: file}).ConfigInRepository(); got != want {
			t.Errorf("--config %q is at %q in the repository, want %q", file, got, want)
		}
	}
}
