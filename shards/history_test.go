package shards_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shardline/shardline/shards"
)

func pastID(file string) shards.TestID {
	return shards.TestID{File: file, Backend: "cuda", Suite: "s"}
}

func ended(file string, status shards.Status, seconds float64, failure *shards.Failure) shards.Result {
	return shards.Result{TestID: pastID(file), Status: status, Seconds: seconds, Failure: failure}
}

func folded(h *shards.History, run shards.PastRun, results ...shards.Result) *shards.History {
	return h.Fold(run, &shards.Verdict{Pipeline: "pr", Commit: fmt.Sprint("c", run.ID), Tests: results})
}

func historyJSON(t testing.TB, h *shards.History) string {
	t.Helper()
	data, err := json.Marshal(h)
	if err == nil {
		_, err = shards.ParseHistory(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestHistoryDurationIgnoresOutliersAndFailures(t *testing.T) {
	var h *shards.History
	for i, seconds := range []float64{9000, 9000, 100, 104, 3000, 96, 1, 100, 100} {
		h = folded(h, shards.PastRun{ID: int64(i)}, ended("a.py", shards.StatusPassed, seconds, nil))
	}
	h = folded(h, shards.PastRun{ID: 20}, ended("a.py", shards.StatusTimeout, 1200, nil))
	h = folded(h, shards.PastRun{ID: 21}, ended("a.py", shards.StatusSkipped, 2, nil))
	if seconds, passes := h.Duration(pastID("a.py")); seconds != 100 || passes != 7 {
		t.Errorf("got %v s from %d passes, want 100 s from 7", seconds, passes)
	}
}

func TestHistoryBrokenAs(t *testing.T) {
	bad := ended("a.py", shards.StatusFailed, 1, &shards.Failure{Cause: shards.CauseCode, Signature: "sig"})
	sick := ended("a.py", shards.StatusFailed, 1, &shards.Failure{Cause: shards.CauseMachine, Signature: "ecc"})
	good := ended("a.py", shards.StatusPassed, 1, nil)
	var h *shards.History
	for _, step := range []struct {
		name   string
		run    shards.PastRun
		result shards.Result
		want   string
	}{
		{"a local run is no evidence", shards.PastRun{ID: 1, Local: true}, bad, ""},
		{"a failure", shards.PastRun{ID: 3, Attempt: 1}, bad, "sig"},
		{"an older run ends late", shards.PastRun{ID: 2}, good, "sig"},
		{"a sick machine says nothing", shards.PastRun{ID: 4}, sick, "sig"},
		{"nor does a run that stopped early", shards.PastRun{ID: 5}, ended("a.py", shards.StatusNotRun, 0, nil), "sig"},
		{"a rerun passes", shards.PastRun{ID: 3, Attempt: 2}, ended("a.py", shards.StatusFlaky, 1, bad.Failure), ""},
		{"the first attempt arrives again", shards.PastRun{ID: 3, Attempt: 1}, bad, ""},
	} {
		h = folded(h, step.run, step.result)
		if got := plannedIn(t, "pr", h).BrokenAs; got != step.want {
			t.Errorf("%s: got %q, want %q", step.name, got, step.want)
		}
	}
}

func TestHistoryMachineFaultIsNoFlake(t *testing.T) {
	h := folded(nil, shards.PastRun{ID: 1}, ended("a.py", shards.StatusFlaky, 5, &shards.Failure{Cause: shards.CauseMachine}))
	if results := h.Results("pr", pastID("a.py")); len(results) != 1 || results[0].Status != shards.StatusPassed || results[0].Run.Commit != "c1" {
		t.Errorf("got %+v, want one pass at c1", results)
	}
}

func TestHistoryMergeEqualsFoldingInTurn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	statuses := []shards.Status{shards.StatusPassed, shards.StatusPassed, shards.StatusFlaky, shards.StatusFailed, shards.StatusNotRun}
	results := func() (all []shards.Result) {
		for i := range 5 {
			all = append(all, ended(fmt.Sprint(i, ".py"), statuses[random.IntN(len(statuses))], random.Float64()*100, &shards.Failure{Signature: "x"}))
		}
		return all
	}
	var h *shards.History
	for id := int64(0); id < 200; id += 2 {
		first, second := results(), results()
		one, other := folded(h, shards.PastRun{ID: id}, first...), folded(h, shards.PastRun{ID: id + 1}, second...)
		h = folded(one, shards.PastRun{ID: id + 1}, second...)
		for _, same := range []*shards.History{one.Merge(other), other.Merge(one), h.Merge(h), folded(h, shards.PastRun{ID: id}, first...)} {
			if got, want := historyJSON(t, same), historyJSON(t, h); got != want {
				t.Fatalf("after run %d:\n got %s\nwant %s", id, got, want)
			}
		}
	}
	if len(h.Runs) != 60 || h.Runs[59].ID != 199 {
		t.Errorf("kept %d runs, want the latest 60", len(h.Runs))
	}
}

func TestParseHistoryRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{"version":1,"ru`:          "not a history",
		`{"version":1,"shards":[]}`: "not a history",
		`{"version":2,"runs":[]}`:   "format 2",
		`{"version":1,"runs":[],"tests":[{"file":"a","marks":"."}]}`:        "damaged",
		`{"version":1,"runs":[{}],"tests":[{"file":"a","marks":"?"}]}`:      "damaged",
		`{"version":1,"runs":[],"tests":[{"file":"a","timings":{"1":-4}}]}`: "damaged",
		`{"version":1,"runs":[],"tests":[{"file":"b"},{"file":"a"}]}`:       "damaged",
	} {
		if _, err := shards.ParseHistory([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseHistory(f *testing.F) {
	f.Add(historyJSON(f, folded(nil, shards.PastRun{ID: 1}, ended("a.py", shards.StatusFlaky, 5, &shards.Failure{Signature: "x"}))))
	f.Fuzz(func(t *testing.T, text string) {
		if h, err := shards.ParseHistory([]byte(text)); err == nil {
			h.Broken("pr", pastID("a.py"))
			historyJSON(t, folded(h, shards.PastRun{ID: 1}, ended("a.py", shards.StatusPassed, 1, nil)))
		}
	})
}
