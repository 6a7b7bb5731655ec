package summary

import (
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/shards"
)

func TestRecoveryNamesRunnersAndTestsAsText(t *testing.T) {
	tests := []shards.PlannedTest{{TestID: shards.TestID{File: "t/<img>.py"}}}
	plan := &shards.Plan{Recovery: []shards.Shard{{ID: "cpu-r1", Tests: tests}}}
	page := strings.Join(Recovery(plan, []string{"box7"}), "\n")
	clitest.Text(t, page).Says("Recovery wave", "Handed back by: box7", "1 test", "&lt;img").Omits("<img")
}
