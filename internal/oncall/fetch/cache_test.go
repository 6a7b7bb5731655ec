package fetch

import (
	"strings"
	"testing"
)

func TestAHugeCachedFileIsFetchedAnew(t *testing.T) {
	cache := Cache(t.TempDir())
	for size, want := range map[int]bool{1: true, maxCached: false} {
		cache.store("a", strings.Repeat("a", size))
		if _, found := load[string](cache, "a"); found != want {
			t.Errorf("%d bytes: found is %v", size, found)
		}
	}
}
