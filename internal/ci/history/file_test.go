package history

import (
	"strings"
	"testing"
	"time"

	"github.com/shardline/shardline/shards"
)

func TestAHistoryOfEmptyObjectsIsRefusedUnread(t *testing.T) {
	_, err := parse([]byte(`{"version": 1, "runs": [` + strings.Repeat("{},", maxObjects) + "{}]}"))
	if err == nil || !strings.Contains(err.Error(), "over 250000 objects") {
		t.Error(err)
	}
}

func TestLocalRunsKeepTheirOrderWhenTheClockGoesBack(t *testing.T) {
	root, id := t.TempDir(), shards.TestID{File: "a.py"}
	fold := func(status shards.Status, hours ...int64) {
		result := shards.Result{TestID: id, Status: status}
		for _, hour := range hours {
			result.Tries = append(result.Tries, shards.Try{Started: time.Unix(3600*hour, 1)})
		}
		if err := AddLocal(root, &shards.Verdict{Tests: []shards.Result{result}}); err != nil {
			t.Fatal(err)
		}
	}
	fold(shards.StatusPassed, 9)
	fold(shards.StatusFailed, 5)
	fold(shards.StatusFlaky, 5, 2) // the second run, resumed
	past, err := Read(LocalFile(root))
	results := past.Results("", id)
	if err != nil || len(results) != 2 || results[0].Status != shards.StatusPassed || results[1].Status != shards.StatusFlaky {
		t.Errorf("%+v, %v", results, err)
	}
}
