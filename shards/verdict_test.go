package shards

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// planOf returns a plan with the files in one shard of the pool "p".
func planOf(files ...string) *Plan {
	shard := Shard{ID: "p-1", Wave: 1, Pool: "p"}
	for _, file := range files {
		shard.Tests = append(shard.Tests, PlannedTest{TestID: TestID{File: file}, Estimate: 10})
	}
	return &Plan{Version: PlanVersion, Commit: "c1", Shards: []Shard{shard}, Pools: Pools{{Name: "p", MaxRunners: 2}}}
}

// journalOf records tries written as "FILE:OUTCOME", or "FILE:sick" for a failure of the machine.
// Its clock runs backwards, since no result may rest on it.
func journalOf(plan *Plan, tries string) *Journal {
	journal := NewJournal(plan)
	for i, word := range strings.Fields(tries) {
		file, outcome, _ := strings.Cut(word, ":")
		try := Try{Outcome: Outcome(outcome), Shard: "p-1", Attempt: 1, Runner: "r1", Started: time.Unix(int64(-i), 0)}
		switch {
		case outcome == "sick":
			try.Outcome, try.Failure = OutcomeFailed, &Failure{Cause: CauseMachine}
		case outcome == "retrying":
			try.Outcome, try.Failure, try.Retrying = OutcomeFailed, &Failure{Cause: CauseCode}, true
		case try.Outcome == OutcomeHandedBack:
			try.Failure = &Failure{Cause: CauseMachine}
		case try.Outcome.Failed():
			try.Failure = &Failure{Cause: CauseCode, Signature: "sig"}
		}
		journal.Record(TestID{File: file}, try)
	}
	return journal
}

func TestStatusAndCause(t *testing.T) {
	for tries, want := range map[string]string{
		"":                        "not_run",
		"a:interrupted":           "not_run",
		"a:nonsense":              "not_run",
		"a:interrupted a:passed":  "passed",
		"a:handed_back a:passed":  "passed",
		"a:handed_back":           "not_run machine",
		"a:failed a:passed":       "flaky flake",
		"a:timeout a:passed":      "flaky flake",
		"a:sick a:passed":         "flaky machine",
		"a:failed a:timeout":      "timeout code",
		"a:failed a:interrupted":  "failed code",
		"a:failed a:skipped":      "failed code",
		"a:failed a:sick":         "failed code",
		"a:sick a:skipped":        "failed machine",
		"a:skipped a:sick":        "failed machine",
		"a:skipped a:timeout":     "timeout code",
		"a:handed_back a:skipped": "skipped",
		"a:sick a:handed_back":    "failed machine",
		"a:handed_back a:timeout": "timeout code",
	} {
		plan := planOf("a", "b")
		verdict := Judge(plan, journalOf(plan, "b:passed "+tries))
		result := verdict.Tests[0]
		got := string(result.Status)
		if result.Failure != nil {
			got += " " + string(result.Failure.Cause)
		}
		if got != want || verdict.Green() != result.Status.OK() {
			t.Errorf("%q: %s (%s), want %s", tries, got, verdict.Conclusion, want)
		}
	}
}

func TestTheLatestEditOfAFileDecidesWhateverTheClock(t *testing.T) {
	plan, id := planOf("a"), TestID{File: "a"}
	writer, reader := NewJournal(plan), NewJournal(plan)
	first := writer.Record(id, Try{Outcome: OutcomePassed, Source: "old", Started: time.Unix(9, 0)})
	second := writer.Record(id, Try{Outcome: OutcomeFailed, Source: "new", Started: time.Unix(1, 0)})
	for _, entry := range []Entry{second, first, second} {
		reader.Add(entry)
	}
	if result := Judge(plan, reader).Tests[0]; result.Status != StatusFailed || len(result.Tries) != 1 {
		t.Errorf("%+v", result)
	}
}

func TestQuarantineExcusesFailuresOnly(t *testing.T) {
	plan := planOf("a")
	plan.Shards[0].Tests[0].Quarantine = "known"
	for tries, green := range map[string]bool{"a:failed": true, "a:timeout": true, "": false, "a:handed_back": false} {
		if got := Judge(plan, journalOf(plan, tries)); got.Green() != green {
			t.Errorf("%q: %s", tries, got.Conclusion)
		}
	}
}

func TestBrokenNeedsTheSameError(t *testing.T) {
	for signature, want := range map[string]Cause{"sig": CauseBroken, "other": CauseCode, "": CauseCode} {
		plan := planOf("a")
		plan.Shards[0].Tests[0].BrokenAs = signature
		if got := Judge(plan, journalOf(plan, "a:failed")); got.Green() || got.Tests[0].Failure.Cause != want {
			t.Errorf("%q: %+v", signature, got.Tests[0].Failure)
		}
	}
}

func TestEmptyPlanIsGreenOnlyWithReasons(t *testing.T) {
	for _, test := range []struct {
		skipped []Skipped
		green   bool
	}{{nil, false}, {[]Skipped{{Reason: " "}}, false}, {[]Skipped{{Reason: "disabled: slow"}}, true}} {
		plan := &Plan{Skipped: test.skipped}
		if got := Judge(plan, NewJournal(plan)); got.Green() != test.green || (got.Note != "") != test.green {
			t.Errorf("%v: %+v", test.skipped, got)
		}
	}
}

func TestRecoveryTakesWhatHasNoResultAndNoConfirmedFailure(t *testing.T) {
	for _, test := range []struct {
		tries     string
		keepGoing bool
		attempt   int
		want      string
	}{
		{tries: "a:passed b:sick b:handed_back c:handed_back d:handed_back", want: "p-r1[b d] p-r2[c]"},
		{tries: "a:passed b:handed_back b:passed c:handed_back d:skipped", want: "p-r1[c]"},
		{tries: "a:failed b:handed_back"},
		{tries: "a:handed_back a:failed b:handed_back"},
		{tries: "a:not_started b:not_started"},
		{tries: "a:passed b:passed c:passed d:passed"},
		{tries: "a:passed", want: "p-r1[b d] p-r2[c]"},
		{tries: "a:passed b:passed c:interrupted", want: "p-r1[c] p-r2[d]"},
		{tries: "a:passed b:passed c:passed d:retrying", want: "p-r1[d]"},
		{tries: "a:passed b:passed c:passed d:retrying d:interrupted", want: "p-r1[d]"},
		{tries: "a:passed b:passed c:retrying c:failed"},
		{tries: "a:passed b:passed c:retrying c:skipped"},
		{tries: "a:passed b:passed c:passed d:sick d:skipped", want: "p-r1[d]"},
		{tries: "a:passed b:passed c:passed d:skipped d:sick", want: "p-r1[d]"},
		{tries: "a:passed b:passed c:failed", attempt: 2, want: "p-r1[c] p-r2[d]"},
		{tries: "a:failed b:timeout c:handed_back", keepGoing: true, want: "p-r1[c] p-r2[d]"},
		{tries: "a:not_started b:not_started c:passed", keepGoing: true, want: "p-r1[d]"},
	} {
		plan := planOf("a", "b", "c", "d")
		plan.KeepGoing = test.keepGoing
		journal := journalOf(plan, test.tries)
		journal.Attempt = max(journal.Attempt, test.attempt)
		recovered := plan.WithRecovery(journal)
		var got []string
		for _, shard := range recovered.Wave(RecoveryWave) {
			var files []string
			for _, test := range shard.Tests {
				files = append(files, test.File)
			}
			got = append(got, fmt.Sprint(shard.ID, files))
		}
		if strings.Join(got, " ") != test.want || recovered.ID() != plan.ID() {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

// However journals are shuffled, repeated, torn or mixed with others', green needs an intact pass of every test.
func TestNeverAFalseGreen(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	outcomes := []Outcome{OutcomePassed, OutcomePassed, OutcomePassed, OutcomeFailed, OutcomeTimeout, OutcomeInterrupted, OutcomeHandedBack}
	plan, otherCommit := planOf("a", "b"), planOf("a", "b")
	otherCommit.Commit = "c2"
	writers := []*Plan{plan, plan, plan, otherCommit, planOf("b", "a")}
	greens := 0
	for range 2000 {
		var lines []string
		passed := map[string]bool{}
		for i := range random.IntN(10) {
			writer, file := writers[random.IntN(len(writers))], []string{"a", "b", "c"}[random.IntN(3)]
			try := Try{Outcome: outcomes[random.IntN(len(outcomes))], Attempt: 1 + random.IntN(2), Started: time.Unix(int64(i), 0)}
			line, _ := json.Marshal(NewJournal(writer).Record(TestID{File: file}, try))
			if random.IntN(5) == 0 {
				line = line[:random.IntN(len(line))]
			} else if writer == plan && try.Outcome == OutcomePassed {
				passed[file] = true
			}
			lines = append(lines, slices.Repeat([]string{string(line)}, 1+random.IntN(2))...)
		}
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		journal := NewJournal(plan)
		if err := journal.AddLines([]byte(strings.Join(lines, "\n"))); err != nil {
			t.Fatal(err)
		}
		green := Judge(plan, journal).Green()
		if green != (passed["a"] && passed["b"]) {
			t.Fatalf("green is %v for:\n%s", green, strings.Join(lines, "\n"))
		}
		if green {
			greens++
		}
	}
	if greens < 50 {
		t.Errorf("only %d histories were green, which tests too little", greens)
	}
}

func FuzzJournal(f *testing.F) {
	plan := planOf("a")
	line, _ := json.Marshal(NewJournal(plan).Record(TestID{File: "a"}, Try{Outcome: OutcomeHandedBack}))
	f.Add(line)
	f.Fuzz(func(t *testing.T, data []byte) {
		journal := NewJournal(plan)
		_ = journal.AddLines(data)
		plan.WithRecovery(journal)
		if Judge(plan, journal).Green() && !slices.ContainsFunc(journal.Tries(TestID{File: "a"}), func(t Try) bool { return t.Outcome == OutcomePassed }) {
			t.Error("green with no pass")
		}
	})
}

func TestNoMachineIsBlamedForWhatAFailureStopped(t *testing.T) {
	plan := planOf("a", "b")
	for tries, objections := range map[string]int{"a:handed_back b:handed_back": 1, "a:handed_back b:handed_back a:failed": 0} {
		if got := Judge(plan, journalOf(plan, tries)); got.Green() || len(got.Objections) != objections {
			t.Errorf("%s: the objections are %q", tries, got.Objections)
		}
	}
}
