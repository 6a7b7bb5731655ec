package registry

import (
	"slices"

	"github.com/shardline/shardline/shards"
)

// checkEntryPoint reports what keeps a file's tests from running, or their failure from showing.
func (f *file) checkEntryPoint() {
	s := readScript(f)
	switch {
	case f.runner == UnderPytest:
		s.checkCollected()
	case len(s.mainBlocks) == 0:
		s.failf(0, `no __main__ block, so running the file runs no test; end it with if __name__ == "__main__": `+
			`and under that unittest.main() or sys.exit(pytest.main([__file__]))`)
	case !slices.ContainsFunc(s.scopes[0].stmts, func(st stmt) bool { return len(st.calls) > 0 }):
		s.failf(s.mainBlocks[0], "the __main__ block calls nothing, so no test runs; "+
			"call unittest.main() or sys.exit(pytest.main([__file__]))")
	default:
		s.checkStatus()
		s.checkReachable()
	}
	s.checkDefinitions()
}

func (s *script) failf(offset int, format string, args ...any) {
	s.report(shards.Problem{EntryPoint: true}, offset, format, args...)
}
