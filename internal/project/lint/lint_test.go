package lint

import (
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/testenv"
	"github.com/shardline/shardline/shards"
)

func TestTestFilesAreCheckedDespiteAProblemInTheConfiguration(t *testing.T) {
	root := testenv.Tree(t, map[string]string{
		config.DefaultPath: strings.Replace(clitest.OnePool, "runs-on", "runs-no", 1),
		"t/a.py":           "register_cpu_ci(1, suite=name)\n",
	})
	problems, _, err := Check(t.Context(), config.Location{Root: root})
	for _, file := range []string{"shardline.yml", "t/a.py"} {
		if !slices.ContainsFunc(problems, func(p shards.Problem) bool { return strings.HasSuffix(p.File, file) }) {
			t.Errorf("no problem in %s among %v, %v", file, problems, err)
		}
	}
}
