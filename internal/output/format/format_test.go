package format

import (
	"fmt"
	"testing"

	"github.com/shardline/shardline/shards"
)

func TestTexts(t *testing.T) {
	id := shards.TestID{File: "t/a b.py", Backend: "npu", Suite: "unit"}
	verdict := &shards.Verdict{Tests: []shards.Result{
		{Status: shards.StatusPassed},
		{Status: shards.StatusNotRun, WhyNotRun: "cancelled"},
		{Status: shards.StatusNotRun, WhyNotRun: "runner\nlost"},
		{Status: shards.StatusNotRun, WhyNotRun: "runner\nlost"},
		{Status: shards.StatusFailed},
	}}
	quarantined := shards.Result{Status: shards.StatusFailed, Quarantine: "slow", Failure: &shards.Failure{Reason: "no"}}
	for _, c := range []struct{ got, want string }{
		{Plain("a\x1b[2J\n\u202eb"), "a [2J  b"},
		{Snip("一二三", 2), "一二…"},
		{Snip("一二", 2), "一二"},
		{Duration(9.94), "9.9s"},
		{Duration(9.95), "10s"},
		{Duration(59.6), "1m00s"},
		{Duration(3725), "1h02m"},
		{Tally(verdict), "1 failed, 3 not run, 1 passed"},
		{Tally(&shards.Verdict{}), "no tests"},
		{fmt.Sprint(NotRunGroups(verdict)), "[2 tests did not run: runner lost 1 test did not run: cancelled]"},
		{fmt.Sprint(Remarks(quarantined)), "[{quarantined : failed: no; in quarantine for: slow}]"},
		{Reproduce("pr", shards.Result{TestID: id}, "-C", "x"), "shardline -C x local --pipeline pr --suite unit 't/a b.py'"},
		{Reproduce("", shards.Result{TestID: id}), "shardline run --hw npu --suite unit 't/a b.py'"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
