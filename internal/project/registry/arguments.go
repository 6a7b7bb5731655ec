package registry

import (
	"errors"
	"slices"

	"github.com/shardline/shardline/internal/project/pyscan"
	"github.com/shardline/shardline/internal/text/suggest"
	"github.com/shardline/shardline/shards"
)

// parameter is one that a registration takes.
type parameter struct {
	name  string
	wants string // for messages
}

// parameters lists those that may be given by position first, in that order.
var parameters = []parameter{
	{"est_time", "a number of seconds, from 0 to 604800 (a week)"},
	{"suite", "a name in quotes"},
	{"nightly", "True or False"},
	{"disabled", "a reason in quotes, or None"},
	{"stage", "a name in quotes"},
	{"runner_config", "a name in quotes"},
}

const (
	positional  = 4
	maxEstimate = 604800 // longer than GitHub lets any job run
)

// bind reads a call's arguments, and reports all that are wrong.
func (f *file) bind(call pyscan.Call, backend string, extraKeywords []string) (registration, bool) {
	r := registration{Test: shards.Test{
		TestID: shards.TestID{File: f.path, Backend: backend},
		Line:   f.module.LineNumber(call.Offset),
	}}
	before := len(f.problems)
	arguments := f.nameArguments(call, extraKeywords)
	named := len(f.problems) == before
	given := map[string]bool{}
	for _, p := range parameters {
		if argument, ok := arguments[p.name]; ok {
			f.assign(&r, p, argument)
			given[p.name] = !argument.Value.Is("None")
		}
	}
	f.enabled = f.enabled || !given["disabled"]
	if !named {
		return r, false // what seems to be missing may be only misspelt
	}
	if _, ok := arguments["est_time"]; !ok {
		f.errorf(call.Offset, "est_time is missing; add the seconds that the file takes, as in est_time=120")
	}
	switch {
	case given["suite"] && (given["stage"] || given["runner_config"]):
		f.errorf(call.Offset,
			"suite is given together with stage or runner_config; keep either suite or both of the others")
	case given["stage"] && given["runner_config"]:
		r.Suite = r.Stage + "-test-" + r.RunnerConfig
	case !given["suite"]:
		f.errorf(call.Offset, "the suite is missing; give either suite, or both stage and runner_config")
	}
	return r, len(f.problems) == before
}

// nameArguments matches a call's arguments to keywords, as Python would.
func (f *file) nameArguments(call pyscan.Call, extraKeywords []string) map[string]pyscan.Argument {
	arguments, err := call.Arguments()
	if syntax, ok := errors.AsType[*pyscan.Error](err); ok {
		f.errorf(syntax.Offset, "%v", syntax)
	}
	known := make([]string, 0, 8)
	for _, p := range parameters {
		known = append(known, p.name)
	}
	known = append(known, extraKeywords...)

	named := map[string]pyscan.Argument{}
	afterKeyword := false
	for i, argument := range arguments {
		name := argument.Keyword
		if name != "" {
			afterKeyword = true
		} else if i < positional && !afterKeyword {
			name = parameters[i].name
		}
		_, twice := named[name]
		switch {
		case argument.Value.Starts("*", "**"):
			f.errorf(argument.Offset,
				"arguments unpacked with * or ** cannot be read without running the file; write them out")
		case name == "" && afterKeyword:
			f.errorf(argument.Offset, "a positional argument follows a keyword argument; give it its keyword")
		case name == "":
			f.errorf(argument.Offset,
				"only est_time, suite, nightly and disabled go by position; give this argument its keyword")
		case !slices.Contains(known, name):
			f.errorf(argument.Offset, "unknown keyword %q%s", name, keywordFix(name, known))
		case twice:
			f.errorf(argument.Offset, "%s is given twice; remove one", name)
		default:
			named[name] = argument
		}
	}
	return named
}

func keywordFix(name string, known []string) string {
	hint := suggest.DidYouMean(name, known)
	if hint != "" {
		return hint + " If it is a new one, list it under tests.extra-keywords"
	}
	return "; remove it, or list it under tests.extra-keywords"
}

// assign stores an argument's value in the registration, or reports why it cannot.
func (f *file) assign(r *registration, p parameter, argument pyscan.Argument) {
	code := argument.Value.Unwrap()
	value, err := code.Literal()
	switch {
	case p.name == "est_time" && code.Starts("-"):
		f.errorf(argument.Offset, "est_time is negative; write %s", p.wants)
	case errors.Is(err, pyscan.ErrNotLiteral):
		f.errorf(argument.Offset, "%s is not a literal, and files are read, never run; write %s", p.name, p.wants)
	case err != nil:
		f.errorf(argument.Offset, "%s: %v", p.name, err)
	case !r.set(p.name, value):
		f.errorf(argument.Offset, "%s cannot be %.40s; write %s", p.name, code[0].Text, p.wants)
	case p.name == "est_time":
		r.estimate = code[0]
	}
}

// set reports whether the value suits the parameter.
func (r *registration) set(name string, value any) (ok bool) {
	text, isText := value.(string)
	switch name {
	case "est_time":
		r.EstTime, ok = value.(float64)
		return ok && r.EstTime <= maxEstimate
	case "nightly":
		r.Nightly, ok = value.(bool)
		return ok
	case "disabled":
		if isText {
			r.Disabled = &text
		}
	case "suite":
		r.Suite = text
	case "stage":
		r.Stage = text
	case "runner_config":
		r.RunnerConfig = text
	}
	return isText || value == nil
}
