package workflows

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestNamesHaveInverses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-z0-9测][a-z0-9_.+-]{0,12}`).Filter(func(s string) bool { return !Reserved(s) }).Draw(t, "name")
		shard := name + "-" + rapid.StringMatching(`r?[1-9]`).Draw(t, "number")
		wave, attempt := rapid.IntRange(1, 3).Draw(t, "wave"), rapid.IntRange(1, 51).Draw(t, "attempt")
		if got, ok := PipelineOf(Dir + "/" + File(name)); !ok || got != name {
			t.Errorf("PipelineOf gives %q", got)
		}
		if gotWave, got, ok := ShardOf(ShardJob(wave, shard)); !ok || got != shard || gotWave != wave {
			t.Errorf("ShardOf gives %d, %q", gotWave, got)
		}
		if !IsVerdictJob(VerdictJob(name)) {
			t.Error("the verdict job is not recognised")
		}
		request := TestsRequest{PullRequest: attempt, Commit: "abc123", Pipeline: name, ID: shard}
		if got, ok := TestsRequestOf(request.Title()); !ok || !cmp.Equal(got, request) {
			t.Errorf("TestsRequestOf gives %v", got)
		}
		items := rapid.SliceOf(rapid.StringMatching(`[a-z测 "*{,}:/]{0,8}\.py`)).Filter(func(items []string) bool {
			return !slices.ContainsFunc(items, func(item string) bool { return item[0] == ',' })
		}).Draw(t, "items")
		if got, err := SplitList(JoinList(items)); err != nil || !slices.Equal(got, items) {
			t.Errorf("SplitList gives %q, %v", got, err)
		}
	})
}

func TestOtherNamesAreNotOurs(t *testing.T) {
	for _, name := range []string{
		"", "pr.yml", "shardline-.yml", "shardline-pr.yaml", File(Tests), File("Watch"),
		"wave 1: ${{ matrix.shard }}", "wave 4: a-1", "lint / pr verdict",
		"Tests of #1 at a in pr for x and more",
	} {
		_, pipeline := PipelineOf(name)
		_, _, shard := ShardOf(name)
		_, request := TestsRequestOf(name)
		if pipeline || shard || request || IsVerdictJob(name) {
			t.Errorf("%q is taken for a name of ours", name)
		}
	}
}

func TestSplitListTakesWhatPeopleType(t *testing.T) {
	got, err := SplitList(" a.py,  b.py\r\n\"c d.py\" {e,f}.py\n")
	if want := []string{"a.py", "b.py", "c d.py", "{e,f}.py"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
