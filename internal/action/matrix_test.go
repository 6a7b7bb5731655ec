package action

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/shards"
)

func TestMatrix(t *testing.T) {
	cfg := &config.Config{Pools: map[string]config.Pool{"npu": {PoolJob: config.PoolJob{Container: config.Container{Image: "cann:8"}}}}}
	tests := slices.Repeat([]shards.PlannedTest{{TestID: shards.TestID{Suite: "s"}, Estimate: 600}}, 6)
	plan := &shards.Plan{Shards: []shards.Shard{{ID: "npu-1", Wave: 2, Pool: "npu", Estimate: 3600, Tests: tests}}}
	if text, err := matrix(cfg, plan, 1); text != "" || err != nil {
		t.Errorf("an empty wave gives %q, %v", text, err)
	}
	text, _ := matrix(cfg, plan, 2)
	var legs []MatrixJob
	if err := json.Unmarshal([]byte(text), &legs); err != nil || legs[0].Minutes != 3*60+2*20+spareMinutes || legs[0].Image != "cann:8" || legs[0].Suites != "s" {
		t.Errorf("got %s, %v", text, err)
	}
	plan.Shards = slices.Repeat(plan.Shards, maxMatrixJobs+1)
	if _, err := matrix(cfg, plan, 2); err == nil || !strings.Contains(err.Error(), "257 shards") {
		t.Errorf("got %v for too many shards", err)
	}
}
