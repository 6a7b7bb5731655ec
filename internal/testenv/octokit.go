package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Octokit returns a path within npm's @octokit packages, which .ci/install provides.
func Octokit(t testing.TB, path string) string {
	t.Helper()
	dir := os.Getenv("SHARDLINE_TEST_OCTOKIT")
	if dir == "" {
		Missing(t, "needs npm's @octokit/%s, in the folder that SHARDLINE_TEST_OCTOKIT names", path)
	}
	return filepath.Join(dir, path)
}
