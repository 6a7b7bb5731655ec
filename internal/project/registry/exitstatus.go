package registry

import (
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/project/pyscan"
)

// Following a call or a condition may read all the steps after it, so both are bounded for a file.
const (
	maxFollowed       = 100
	maxFollowedTokens = 500_000
)

// checkStatus reports each run of tests whose result cannot reach the exit status.
func (s *script) checkStatus() {
	const harm = "so the file passes when its tests fail"
	for _, sc := range s.scopes {
		for i, st := range sc.steps {
			for _, call := range st.calls {
				switch {
				case runsPytest(call):
					if s.givesUp(sc.steps[i : i+1]) {
						return
					}
					s.checkPytestArguments(call)
					if !raisesOnFailure(call) && !s.keeps(sc, i) || s.overrides(sc.steps[i:]) {
						s.failf(call.Offset, "the __main__ block drops pytest's exit status, %s; end with sys.exit(pytest.main([__file__]))", harm)
					}
				case isUnittestMain(call) && keyword(call, "exit").Is("False") && !s.keeps(sc, i):
					s.warnf(call.Offset, "exit=False drops unittest's exit status, %s; remove that argument", harm)
				case isUnittestMain(call) && s.overrides(sc.steps[i:]):
					s.warnf(call.Offset, "an except or finally block drops unittest's exit status, %s; let SystemExit through", harm)
				case s.isRunnerRun(call) && !s.keeps(sc, i):
					s.warnf(call.Offset, "the test runner's result is dropped, %s; end with sys.exit(not result.wasSuccessful())", harm)
				}
			}
		}
	}
}

func runsPytest(call pyscan.Call) bool {
	switch call.Name {
	case "pytest.main", "pytest.console_main", "pytest.cmdline.main":
		return true
	case "os.system", "subprocess.run", "subprocess.call", "subprocess.check_call":
		return spells(call, "pytest") && !spells(call, "install")
	}
	return false
}

// spells reports whether a word occurs anywhere in a call's arguments.
func spells(call pyscan.Call, word string) bool {
	return call.List.HasFunc(func(text string) bool { return strings.Contains(text, word) })
}

func raisesOnFailure(call pyscan.Call) bool {
	return call.Name == "subprocess.check_call" || keyword(call, "check").Is("True")
}

func isUnittestMain(call pyscan.Call) bool { return call.Name == "unittest.main" }

func (s *script) isRunnerRun(call pyscan.Call) bool {
	return (call.Name == ".run" || strings.HasSuffix(call.Name, "runner.run")) && s.makesRunner
}

// keyword returns the value of a keyword argument, if it is there.
func keyword(call pyscan.Call, name string) pyscan.Code {
	arguments, _ := call.Arguments()
	for _, argument := range arguments {
		if argument.Keyword == name {
			return argument.Value
		}
	}
	return nil
}

// givesUp counts one more thing to follow, and reports whether that is too many. The file is then taken to be right.
func (s *script) givesUp(steps []step) bool {
	if s.followed == maxFollowed || s.followedTokens > maxFollowedTokens {
		return true
	}
	s.followed++
	for _, st := range steps {
		s.followedTokens += st.Size()
	}
	return false
}

// overrides reports whether a try statement around the first step catches its exit, or exits with 0 in its place.
func (s *script) overrides(steps []step) bool {
	if s.givesUp(steps) || !steps[0].leaves() && !slices.ContainsFunc(steps[0].calls, isUnittestMain) {
		return false
	}
	outermost := steps[0].Indent - 1
	for i, st := range steps {
		if st.Indent > outermost {
			continue
		}
		if outermost = st.Indent; !st.Starts("except", "finally", "else") {
			outermost-- // what follows at this depth belongs to other statements
			continue
		}
		body := under(steps[i:])
		catches := st.Starts("except") && (len(st.Code) == 1 || st.Has("SystemExit") || st.Has("BaseException"))
		leaves := st.Starts("finally") && slices.ContainsFunc(body, step.leaves)
		if catches || leaves {
			return !slices.ContainsFunc(steps[i:], s.exits)
		}
	}
	return false
}

// under returns the steps that are indented under the first.
func under(steps []step) []step {
	end := 1
	for end < len(steps) && steps[end].Indent > steps[0].Indent {
		end++
	}
	return steps[1:end]
}

// keeps reports whether the value that a step computes can decide the exit status.
// It follows the value forwards through variables and conditions, and through returns to the callers.
func (s *script) keeps(sc *scope, from int) bool {
	if s.givesUp(sc.steps[from:]) {
		return true
	}
	holders := map[string]bool{}
	holds := func(name string) bool { return holders[name] }
	outermost := sc.steps[from].Indent
	for i, st := range sc.steps[from:] {
		outermost = min(outermost, st.Indent)
		targets, value := assignment(st.Code)
		if i > 0 && !value.HasFunc(holds) {
			if len(targets) == 1 && st.Code[1].Text == "=" && st.Indent == outermost {
				delete(holders, targets[0].Text) // overwritten on every path
			}
			continue
		}
		affected := []step{st}
		if st.Starts("if", "elif", "while", "match") {
			if s.givesUp(sc.steps[from+i:]) {
				return true
			}
			affected = append(affected, branches(sc.steps[from+i:])...)
		}
		for _, st := range affected {
			if s.exits(st) || st.Starts("return") && len(st.Code) > 1 && s.callersKeep(sc) {
				return true
			}
			targets, _ := assignment(st.Code)
			for _, target := range targets.Flat() {
				holders[target.Text] = target.Kind == pyscan.Name
			}
		}
	}
	return false
}

// assignment returns the names that a statement stores into, and the part of it that is read.
func assignment(code pyscan.Code) (targets, value pyscan.Code) {
	if left, right, ok := code.Cut("in"); ok && left.Starts("for") {
		return left[1:], right
	}
	for i, token := range slices.Backward(code) {
		if slices.Contains([]string{"=", "|=", "+=", "&="}, token.Text) {
			left, _, _ := code[:i].Cut(":") // without an annotation
			return left, code[i+1:]
		}
	}
	if call, ok := code.AsCall(); ok && slices.Contains([]string{"append", "add", "extend"}, lastPart(call.Name)) {
		return code[:1], code
	}
	if !code.Has(":=") {
		return nil, code
	}
	flat := code.Flat()
	i := slices.IndexFunc(flat, func(token pyscan.Token) bool { return token.Text == ":=" })
	return flat[max(i-1, 0):i], code
}

// branches returns the steps whose running the first one, a condition, decides.
// If one of those leaves the scope, that is all the rest.
func branches(steps []step) []step {
	for i, st := range steps[1:] {
		if st.Indent < steps[0].Indent || st.Indent == steps[0].Indent && !st.Starts("elif", "else") {
			return steps[1 : 1+i]
		}
		if st.Starts("return") || st.leaves() {
			break
		}
	}
	return steps[1:]
}

// callersKeep reports whether every caller of a function keeps its result.
func (s *script) callersKeep(function *scope) bool {
	for _, caller := range s.scopes {
		for i, st := range caller.steps {
			calls := slices.ContainsFunc(st.calls, func(call pyscan.Call) bool { return call.Name == function.name })
			if calls && caller != function && !s.keeps(caller, i) {
				return false
			}
		}
	}
	return true
}

// exits reports whether a step can end the process with a status other than 0, itself or in a function of the file.
func (s *script) exits(st step) bool {
	return st.fails() || slices.ContainsFunc(st.calls, func(call pyscan.Call) bool {
		callee := s.scopeOf[call.Name]
		return callee != nil && len(call.List) > 0 && callee.fails
	})
}

func (st step) fails() bool {
	if i := slices.IndexFunc(st.calls, isExit); i >= 0 {
		status := st.calls[i].List
		return len(status) > 0 && !status.Is("0") && (st.calls[i].Name != "SystemExit" || st.Starts("raise"))
	}
	return st.Starts("raise", "assert")
}

func (st step) leaves() bool { return slices.ContainsFunc(st.calls, isExit) }

func isExit(call pyscan.Call) bool {
	return slices.Contains([]string{"exit", "_exit", "quit", "SystemExit"}, lastPart(call.Name))
}
