package junit

import (
	"bytes"
	"encoding/xml"
	"testing"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"github.com/shardline/shardline/shards"
)

func TestOnlyWhatIsRedFailsOrIsAnError(t *testing.T) {
	failure := &shards.Failure{Reason: "<no>", Lines: []string{"]]>\x00\uffff end"}}
	text, err := XML(&shards.Verdict{
		Objections: []string{"the pool tested nothing"},
		Tests: []shards.Result{
			{Pool: "a", Status: shards.StatusPassed},
			{Pool: "a", Status: shards.StatusFlaky, Failure: failure},
			{Pool: "a", Status: shards.StatusFailed, Failure: failure, Quarantine: "known"},
			{Pool: "b", Status: shards.StatusFailed, Failure: failure},
			{Pool: "b", Status: shards.StatusNotRun},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	var got junit.Testsuites
	if err := xml.Unmarshal(text, &got); err != nil || bytes.ContainsRune(text, 0xFFFF) {
		t.Fatalf("not XML: %v\n%s", err, text)
	}
	if len(got.Suites) != 3 || got.Tests != 6 || got.Failures != 1 || got.Errors != 2 || got.Skipped != 1 {
		t.Fatalf("wrong totals:\n%s", text)
	}
	if detail := got.Suites[1].Testcases[0].Failure; detail.Message != "failed: <no>" || detail.Data != "]]>  end\n" {
		t.Errorf("got %+v", detail)
	}
}
