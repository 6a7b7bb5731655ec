// Package batch lets one pytest call run many files, and tells each file's own result from the JUnit report.
package batch

import (
	"encoding/xml"
	"strings"

	"github.com/shardline/shardline/shards"
)

// MaxReportSize is the size of the largest report that is read.
const MaxReportSize = 64 << 20

// Options returns the arguments that make pytest run every file to its end and write the report that [Results] reads.
func Options(root, report string) []string {
	return []string{"--rootdir=" + root, "--junitxml=" + report, "--junit-prefix=", "--continue-on-collection-errors", "--maxfail=0"}
}

// Result is what a report says of one target.
type Result struct {
	Outcome shards.Outcome
	Seconds float64
	// Output holds the tracebacks of the failed cases, and a line for each as in pytest's own summary.
	Output string
}

type testCase struct {
	Class   string  `xml:"classname,attr"`
	Name    string  `xml:"name,attr"`
	Seconds float64 `xml:"time,attr"`
	Failure *detail `xml:"failure"`
	Error   *detail `xml:"error"`
	Skipped *detail `xml:"skipped"`
}

type detail struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Results returns the results that a call's report and exit status prove, by target. They are nil if the call broke off
// or went wrong in a way that belongs to no target. A target has none if it is missing from the report, or has an error
// in collection or in a fixture, which another file of the batch may have caused.
func Results(report []byte, exitCode int, targets []string) map[string]Result {
	var parsed struct {
		Cases []testCase `xml:"testsuite>testcase"`
	}
	if xml.Unmarshal(report, &parsed) != nil {
		return nil
	}
	byName := map[string]string{}
	for _, target := range targets {
		byName[dotted(target)] = target
	}
	cases, wantExit := map[string][]testCase{}, 0
	for _, c := range parsed.Cases {
		target := owner(byName, strings.TrimPrefix(c.Class+"."+c.Name, "."))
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
	return strings.TrimSuffix(strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".")+"."+strings.ReplaceAll(name, "::", "."), ".")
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

func resultOf(target string, cases []testCase) (result Result, proved bool) {
	result.Outcome = shards.OutcomeSkipped
	file := shards.TestID{File: target}.Path()
	var tracebacks, summary strings.Builder
	for _, c := range cases {
		result.Seconds += c.Seconds
		switch {
		case c.Error != nil:
			return Result{}, false
		case c.Failure != nil:
			class := strings.ReplaceAll(strings.TrimPrefix(c.Class, dotted(file)), ".", "::")
			message, _, _ := strings.Cut(c.Failure.Message, "\n")
			tracebacks.WriteString("___ " + c.Name + " ___\n" + c.Failure.Text + "\n")
			summary.WriteString("FAILED " + file + class + "::" + c.Name + " - " + message + "\n")
		case c.Skipped == nil || c.Skipped.Type == "pytest.xfail":
			result.Outcome = shards.OutcomePassed
		}
	}
	if summary.Len() > 0 {
		result.Outcome, result.Output = shards.OutcomeFailed, tracebacks.String()+summary.String()
	}
	return result, true
}
