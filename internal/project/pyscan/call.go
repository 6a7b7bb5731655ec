package pyscan

import (
	"slices"
	"strings"
)

// Call is a call of a function.
type Call struct {
	Name   string // dotted as in "sys.exit"; a part that is no name is left empty, as in ".run" for Runner().run()
	Offset int    // of the name
	List   Code   // what is between the parentheses
}

// Argument is one argument of a call.
type Argument struct {
	Keyword string // empty if given by position
	Offset  int
	Value   Code // never empty
}

// Calls returns every call in the code, at any depth, outer ones first.
func (c Code) Calls() []Call { return c.appendCalls(nil) }

func (c Code) appendCalls(calls []Call) []Call {
	for i, token := range c {
		if call, _, ok := c[:i+1].lastCall(); ok {
			calls = append(calls, call)
		}
		calls = token.Inside.appendCalls(calls)
	}
	return calls
}

// AsCall returns the call that is the whole of the code, if it is one of a name.
func (c Code) AsCall() (Call, bool) {
	call, start, ok := c.Unwrap().lastCall()
	return call, ok && start == 0
}

// lastCall returns the call that the code ends in, and the index at which its name starts.
func (c Code) lastCall() (call Call, start int, ok bool) {
	last := len(c) - 1
	if last < 1 || c[last].Text != "(" || c[last-1].Kind != Group && !c[last-1].isName() {
		return call, 0, false
	}
	start = last - 1
	if start > 0 && c[start-1:].Starts("def", "class") {
		return call, 0, false
	}
	for start >= 2 && c[start-1].Text == "." && c[start-2].isName() {
		start -= 2
	}
	if start > 0 && c[start-1].Text == "." {
		start--
	}
	name := c[start:last].Unwrap()
	return Call{Name: name.join(), Offset: name[0].Offset, List: c[last].Inside}, start, true
}

// isName tells names from the keywords that parentheses may follow.
func (t Token) isName() bool {
	return t.Kind == Name && !slices.Contains([]string{
		"and", "as", "assert", "await", "del", "elif", "else", "except", "for", "from", "if", "import", "in", "is",
		"not", "or", "raise", "return", "while", "with", "yield",
	}, t.Text)
}

func (c Code) join() string {
	if len(c) == 1 {
		return c[0].Text
	}
	var text strings.Builder
	for _, token := range c {
		text.WriteString(token.Text)
	}
	return text.String()
}

// Arguments splits the call's list. An error is an [*Error].
func (c Call) Arguments() ([]Argument, error) {
	var arguments []Argument
	for _, value := range c.List.Split(",") {
		if len(value) == 0 {
			return nil, errorAt(c.Offset, "a comma has no argument before it; remove it")
		}
		argument := Argument{Offset: value[0].Offset, Value: value}
		if len(value) > 1 && value[0].Kind == Name && value[1].Text == "=" {
			argument.Keyword, argument.Value = value[0].Text, value[2:]
		}
		before, _, hasSecondEquals := argument.Value.Cut("=")
		switch {
		case len(before) == 0:
			return nil, errorAt(argument.Offset, "an argument has no value; give it one")
		case hasSecondEquals:
			return nil, errorAt(before[len(before)-1].Offset,
				"a comma is missing between two arguments, or a keyword is not a plain name; "+
					"write keyword=value, keyword=value")
		}
		arguments = append(arguments, argument)
	}
	return arguments, nil
}
