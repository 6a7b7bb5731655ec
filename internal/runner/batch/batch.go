// Package batch lets one pytest call run many files, and tells each file's own result from the JUnit report.
package batch

import (
	"encoding/xml"
	"strconv"
	"strings"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"github.com/shardline/shardline/shards"
)

// MaxReportSize is the size of the largest report that is read.
const MaxReportSize = 64 << 20

// Options returns the arguments that make pytest run every file to its end and write the report that [Results] reads.
func Options(root, report string) []string {
	return []string{
		"--rootdir=" + root, "--junitxml=" + report, "--junit-prefix=",
		"--continue-on-collection-errors", "--maxfail=0",
	}
}

// Result is what a report says of one target.
type Result struct {
	Outcome shards.Outcome
	Seconds float64
	// Output holds the tracebacks of the failed cases, and a line for each as in pytest's own summary.
	Output string
}

// Results returns the results that a call's report and exit status prove, by target. They are nil if the call broke
// off, or went wrong in a way that belongs to no target. A target has no result if it is missing from the report, or
// has an error in collection or in a fixture: another file of the batch may have caused that.
func Results(report []byte, exitCode int, targets []string) map[string]Result {
	var parsed junit.Testsuites
	if xml.Unmarshal(report, &parsed) != nil {
		return nil
	}
	byName := map[string]string{}
	for _, target := range targets {
		byName[dotted(target)] = target
	}
	var all []junit.Testcase
	for _, suite := range parsed.Suites {
		all = append(all, suite.Testcases...)
	}
	cases := map[string][]junit.Testcase{}
	wantExit := 0
	for _, c := range all {
		target := owner(byName, strings.TrimPrefix(c.Classname+"."+c.Name, "."))
		if target == "" {
			return nil
		}
		cases[target] = append(cases[target], c)
		if c.Failure != nil || c.Error != nil {
			wantExit = 1
		}
	}
	if exitCode != wantExit || len(byName) != len(targets) {
		return nil
	}
	results := map[string]Result{}
	for target, own := range cases {
		if result, proved := resultOf(target, own); proved {
			results[target] = result
		}
	}
	return results
}

// dotted spells a target as the report does: tests/a.py::B::c is tests.a.B.c.
func dotted(target string) string {
	file, name, _ := strings.Cut(target, "::")
	module := strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".")
	return strings.TrimSuffix(module+"."+strings.ReplaceAll(name, "::", "."), ".")
}

// owner returns the target with the longest name that is the case's own or that of something which holds it.
func owner(byName map[string]string, name string) string {
	for end := len(name); end > 0; end = strings.LastIndexAny(name[:end], ".[") {
		if target, found := byName[name[:end]]; found {
			return target
		}
	}
	return ""
}

func resultOf(target string, cases []junit.Testcase) (result Result, proved bool) {
	result.Outcome = shards.OutcomeSkipped
	file := shards.TestID{File: target}.Path()
	var tracebacks, summary strings.Builder
	for _, c := range cases {
		seconds, _ := strconv.ParseFloat(c.Time, 64) // a missing time counts as 0
		result.Seconds += seconds
		switch {
		case c.Error != nil:
			return Result{}, false
		case c.Failure != nil:
			class := strings.ReplaceAll(strings.TrimPrefix(c.Classname, dotted(file)), ".", "::")
			message, _, _ := strings.Cut(c.Failure.Message, "\n")
			tracebacks.WriteString("___ " + c.Name + " ___\n" + c.Failure.Data + "\n")
			summary.WriteString("FAILED " + file + class + "::" + c.Name + " - " + message + "\n")
		case c.Skipped == nil || c.Skipped.Type == "pytest.xfail":
			result.Outcome = shards.OutcomePassed
		}
	}
	if summary.Len() > 0 {
		result.Outcome = shards.OutcomeFailed
		result.Output = tracebacks.String() + summary.String()
	}
	return result, true
}
