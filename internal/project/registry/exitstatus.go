package registry

import (
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/project/pyscan"
)

// Following a call or a condition may read all the statements after it, so both are bounded for a file.
const (
	maxFollowed       = 100
	maxFollowedTokens = 500_000
)

// checkStatus reports each run of tests whose result cannot reach the exit status.
func (s *script) checkStatus() {
	const effect = "so the file passes when its tests fail"
	for _, sc := range s.scopes {
		for i, st := range sc.stmts {
			for _, call := range st.calls {
				switch {
				case runsPytest(call):
					if s.overBudget(sc.stmts[i : i+1]) {
						return
					}
					s.checkPytestArguments(call)
					if !raisesOnFailure(call) && !s.reachesExit(sc, i) || s.hidesExit(sc.stmts[i:]) {
						s.failf(call.Offset, "the __main__ block drops pytest's exit status, %s; "+
							"end with sys.exit(pytest.main([__file__]))", effect)
					}
				case isUnittestMain(call) && keyword(call, "exit").Is("False") && !s.reachesExit(sc, i):
					s.warnf(call.Offset, "exit=False drops unittest's exit status, %s; remove that argument", effect)
				case isUnittestMain(call) && s.hidesExit(sc.stmts[i:]):
					s.warnf(call.Offset,
						"an except or finally block drops unittest's exit status, %s; let SystemExit through", effect)
				case s.isRunnerRun(call) && !s.reachesExit(sc, i):
					s.warnf(call.Offset,
						"the test runner's result is dropped, %s; end with sys.exit(not result.wasSuccessful())",
						effect)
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
		return hasInArguments(call, "pytest") && !hasInArguments(call, "install")
	}
	return false
}

// hasInArguments reports whether a word occurs anywhere in a call's arguments.
func hasInArguments(call pyscan.Call, word string) bool {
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

// overBudget counts one more thing to follow, and reports whether that is too many. The file is then taken to be right.
func (s *script) overBudget(stmts []stmt) bool {
	if s.followed == maxFollowed || s.followedTokens > maxFollowedTokens {
		return true
	}
	s.followed++
	for _, st := range stmts {
		s.followedTokens += st.Size()
	}
	return false
}

// hidesExit reports whether a try statement around the first statement catches its exit, or exits with 0 in its place.
func (s *script) hidesExit(stmts []stmt) bool {
	if s.overBudget(stmts) || !stmts[0].callsExit() && !slices.ContainsFunc(stmts[0].calls, isUnittestMain) {
		return false
	}
	outermost := stmts[0].Indent - 1
	for i, st := range stmts {
		if st.Indent > outermost {
			continue
		}
		outermost = st.Indent
		if !st.Starts("except", "finally", "else") {
			outermost-- // what follows at this depth belongs to other statements
			continue
		}
		body := bodyOf(stmts[i:])
		catches := st.Starts("except") && (len(st.Code) == 1 || st.Has("SystemExit") || st.Has("BaseException"))
		callsExit := st.Starts("finally") && slices.ContainsFunc(body, stmt.callsExit)
		if catches || callsExit {
			return !slices.ContainsFunc(stmts[i:], s.exits)
		}
	}
	return false
}

// bodyOf returns the statements that are indented under the first.
func bodyOf(stmts []stmt) []stmt {
	end := 1
	for end < len(stmts) && stmts[end].Indent > stmts[0].Indent {
		end++
	}
	return stmts[1:end]
}

// reachesExit reports whether the value that a statement computes can decide the exit status.
// It follows the value forwards through variables and conditions, and through returns to the callers.
func (s *script) reachesExit(sc *scope, from int) bool {
	if s.overBudget(sc.stmts[from:]) {
		return true
	}
	variables := map[string]bool{}
	hasValue := func(name string) bool { return variables[name] }
	outermost := sc.stmts[from].Indent
	for i, st := range sc.stmts[from:] {
		outermost = min(outermost, st.Indent)
		targets, value := assignment(st.Code)
		if i > 0 && !value.HasFunc(hasValue) {
			if len(targets) == 1 && st.Code[1].Text == "=" && st.Indent == outermost {
				delete(variables, targets[0].Text) // overwritten on every path
			}
			continue
		}
		affected := []stmt{st}
		if st.Starts("if", "elif", "while", "match") {
			if s.overBudget(sc.stmts[from+i:]) {
				return true
			}
			affected = append(affected, branches(sc.stmts[from+i:])...)
		}
		for _, st := range affected {
			if s.exits(st) || st.Starts("return") && len(st.Code) > 1 && s.callersReachExit(sc) {
				return true
			}
			targets, _ := assignment(st.Code)
			for _, target := range targets.Flat() {
				variables[target.Text] = target.Kind == pyscan.Name
			}
		}
	}
	return false
}

// assignment returns the names that a statement stores into, and the part of it that is read.
func assignment(code pyscan.Code) (targets, value pyscan.Code) {
	left, right, ok := code.Cut("in")
	if ok && left.Starts("for") {
		return left[1:], right
	}
	for i, token := range slices.Backward(code) {
		if slices.Contains([]string{"=", "|=", "+=", "&="}, token.Text) {
			left, _, _ := code[:i].Cut(":") // without an annotation
			return left, code[i+1:]
		}
	}
	call, ok := code.AsCall()
	if ok && slices.Contains([]string{"append", "add", "extend"}, lastPart(call.Name)) {
		return code[:1], code
	}
	if !code.Has(":=") {
		return nil, code
	}
	flat := code.Flat()
	i := slices.IndexFunc(flat, func(token pyscan.Token) bool { return token.Text == ":=" })
	return flat[max(i-1, 0):i], code
}

// branches returns the statements whose running the first one, a condition, decides.
// If one of those leaves the scope, that is all the rest.
func branches(stmts []stmt) []stmt {
	for i, st := range stmts[1:] {
		if st.Indent < stmts[0].Indent || st.Indent == stmts[0].Indent && !st.Starts("elif", "else") {
			return stmts[1 : 1+i]
		}
		if st.Starts("return") || st.callsExit() {
			break
		}
	}
	return stmts[1:]
}

// callersReachExit reports whether every caller of a function keeps its result.
func (s *script) callersReachExit(function *scope) bool {
	for _, caller := range s.scopes {
		for i, st := range caller.stmts {
			calls := slices.ContainsFunc(st.calls, func(call pyscan.Call) bool { return call.Name == function.name })
			if calls && caller != function && !s.reachesExit(caller, i) {
				return false
			}
		}
	}
	return true
}

// exits reports whether a statement can end the process with a status other than 0, also through a function.
func (s *script) exits(st stmt) bool {
	return st.fails() || slices.ContainsFunc(st.calls, func(call pyscan.Call) bool {
		callee := s.scopeOf[call.Name]
		return callee != nil && len(call.List) > 0 && callee.fails
	})
}

func (st stmt) fails() bool {
	i := slices.IndexFunc(st.calls, isExit)
	if i >= 0 {
		status := st.calls[i].List
		return len(status) > 0 && !status.Is("0") && (st.calls[i].Name != "SystemExit" || st.Starts("raise"))
	}
	return st.Starts("raise", "assert")
}

func (st stmt) callsExit() bool { return slices.ContainsFunc(st.calls, isExit) }

func isExit(call pyscan.Call) bool {
	return slices.Contains([]string{"exit", "_exit", "quit", "SystemExit"}, lastPart(call.Name))
}
