package shards

import (
	"cmp"
	"fmt"
	"strings"
)

// TestID names one registration. A file that is registered twice is two tests.
type TestID struct {
	// File is a path, or "path::case" when only a part of the file is meant.
	File    string `json:"file"`
	Backend string `json:"backend"`
	Suite   string `json:"suite"`
}

// Path returns the file's path with no case.
func (id TestID) Path() string {
	path, _, _ := strings.Cut(id.File, "::")
	return path
}

// Case returns the part of the file that is meant, or "" for all of it.
func (id TestID) Case() string {
	_, name, _ := strings.Cut(id.File, "::")
	return name
}

// Compare orders tests by file, backend and suite.
func (id TestID) Compare(other TestID) int {
	return cmp.Or(cmp.Compare(id.File, other.File), cmp.Compare(id.Backend, other.Backend),
		cmp.Compare(id.Suite, other.Suite))
}

// Test is a registration as its author wrote it.
type Test struct {
	TestID
	Stage        string  `json:"stage"`
	RunnerConfig string  `json:"runner_config"`
	EstTime      float64 `json:"est_time"`
	Nightly      bool    `json:"nightly"`
	// Disabled is the reason, which may be empty, or nil for an enabled test.
	Disabled *string `json:"disabled"`
	// Line is where the registration stands in its file, from 1; 0 if it is not written there.
	Line int `json:"-"`
}

// Problem is a mistake in a registration, a test file or the configuration.
type Problem struct {
	File string `json:"file"`
	// Line counts from 1; 0 stands for the whole file.
	Line int `json:"line,omitempty"`
	// Message says what is wrong and, after a semicolon, how to fix it.
	Message string `json:"message"`
	// Warning is set when the problem fails neither a check nor a verdict.
	Warning bool `json:"warning,omitempty"`
	// EntryPoint is set when the mistake is in how the file runs as a script (its __main__ block) and not in a
	// registration. Such a problem concerns only the pipelines that would run the file.
	EntryPoint bool `json:"entry_point,omitempty"`
	// NeverRuns is set when a test is defined and is certain not to run. The rest of its file can.
	NeverRuns bool `json:"never_runs,omitempty"`
}

// String formats the problem as compilers do, so that editors can jump to it.
func (p Problem) String() string {
	place, severity := p.File, "error"
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	if p.Warning {
		severity = "warning"
	}
	return fmt.Sprintf("%s: %s: %s", place, severity, p.Message)
}

// Compare orders problems by place.
func (p Problem) Compare(other Problem) int {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Line, other.Line),
		cmp.Compare(p.Message, other.Message))
}
