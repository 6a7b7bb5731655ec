package registry_test

import (
	"strings"
	"testing"
)

// keptStatus holds endings of files, and whether pytest's status reaches the exit in each.
var keptStatus = map[string]bool{
	guard + " sys.exit(pytest.main([__file__]))":                                          true,
	guard + " raise SystemExit(int(pytest.main(a)))":                                      true,
	guard + " assert pytest.main(a) == 0":                                                 true,
	guard + " rc: int = pytest.main(a)\n cleanup()\n os._exit(rc)":                        true,
	guard + " rc = pytest.main(a)\n rc |= pytest.main(b)\n exit(rc)":                      true,
	guard + " if a:\n  rc = pytest.main(a)\n else:\n  rc = 0\n exit(rc)":                  true,
	guard + " if pytest.main(a) != 0:\n  sys.exit(1)":                                     true,
	guard + " if pytest.main(a) == 0:\n  sys.exit(0)\n sys.exit(1)":                       true,
	guard + " if (rc := pytest.main(a)):\n  print(rc)\n sys.exit(rc)":                     true,
	guard + " if pytest.main(a):\n  bad = True\n sys.exit(bad)":                           true,
	guard + " for a in b:\n  all.append(pytest.main(a))\n sys.exit(max(all))":             true,
	guard + " try:\n  sys.exit(pytest.main(a))\n finally:\n  cleanup()":                   true,
	guard + " try:\n  sys.exit(pytest.main(a))\n except Exception:\n  pass":               true,
	guard + " try:\n  sys.exit(pytest.main(a))\n except:\n  cleanup()\n  raise":           true,
	guard + " subprocess.run(['pytest', __file__], check=True)":                           true,
	"from sys import exit as bye\n" + guard + " bye(pytest.main(a))":                      true,
	"def main():\n return pytest.main(a)\n" + guard + " sys.exit(main())":                 true,
	"def main():\n sys.exit(pytest.main(a))\n" + guard + " main()":                        true,
	"def end(rc):\n flush()\n os._exit(rc)\n" + guard + " end(pytest.main(a))":            true,
	"def test_x():\n pytest.main(['inner'])\n" + guard + " exit(pytest.main(a))":          true,
	guard + " pytest.main([__file__])":                                                    false,
	guard + " pytest.main(a)\n sys.exit(0)":                                               false,
	guard + " print(pytest.main(a))":                                                      false,
	guard + " SystemExit(pytest.main(a))":                                                 false,
	guard + " rc = pytest.main(a)":                                                        false,
	guard + " rc = pytest.main(a)\n print(rc)\n sys.exit()":                               false,
	guard + " rc = pytest.main(a)\n rc = pytest.main(b)\n exit(rc)":                       false,
	guard + " if pytest.main(a):\n  print('failed')\n sys.exit(other)":                    false,
	guard + " try:\n  pytest.main(a)\n finally:\n  cleanup()":                             false,
	guard + " try:\n  sys.exit(pytest.main(a))\n except SystemExit:\n  pass":              false,
	guard + " try:\n  sys.exit(pytest.main(a))\n finally:\n  os._exit(0)":                 false,
	guard + " subprocess.run([sys.executable, '-m', 'pytest', __file__])":                 false,
	guard + " __import__('pytest').main(a)":                                               false,
	"if __name__ == '__main__': import pytest as p; p.main(a)":                            false,
	"import os, pytest as pt\n" + guard + " pt.main(a)":                                   false,
	"from pytest import main\n" + guard + " main([__file__])":                             false,
	"from pytest import *\n" + guard + " main([__file__])":                                false,
	"try:\n from pytest import (main as run)\nexcept: pass\n" + guard + " run(a)":         false,
	"def main():\n pytest.main(a)\n" + guard + " sys.exit(main())":                        false,
	"def main():\n return pytest.main(a)\n" + guard + " main()":                           false,
	"def a():\n return pytest.main(a)\ndef b():\n a()\n b()\n" + guard + " sys.exit(b())": false,
}

func TestPytestStatusMustReachTheExit(t *testing.T) {
	for body, kept := range keptStatus {
		tree := scanText(t, registered+body)
		if kept {
			wantProblems(t, body, tree.Problems)
			continue
		}
		wantProblems(t, body, tree.Problems, "error: the __main__ block drops pytest's exit status")
		if len(tree.Tests) != 1 || len(tree.Problems) == 1 && !tree.Problems[0].EntryPoint {
			t.Errorf("%s\ngot %+v, want the test and a problem of its entry point", body, tree)
		}
	}
}

func TestTestsThatNeverRun(t *testing.T) {
	const (
		function = "def test_x():\n assert False\n"
		class    = "class TestA(unittest.TestCase):\n def test_a(self): pass\n"
		plain    = "class TestB:\n def test_b(self): pass\n"
		pytest   = guard + " sys.exit(pytest.main([__file__]))\n"
	)
	for body, want := range map[string]string{
		function: "1: error: no __main__ block",
		function + "# if __name__ == '__main__': f()":                 "error: no __main__ block",
		"'''\n" + mainBlock + "'''":                                   "error: no __main__ block",
		"def f():\n if __name__ == '__main__': unittest.main()":       "error: no __main__ block",
		"if __name__ != '__main__': unittest.main()":                  "error: no __main__ block",
		"if __name__ == 'main': unittest.main()":                      "error: no __main__ block",
		"if __name__ == '__main__' and x: unittest.main()":            "error: no __main__ block",
		guard + " pass\nelse:\n f()":                                  "2: error: the __main__ block calls nothing",
		guard + " unittest.main":                                      "error: the __main__ block calls nothing",
		"if ('__main__' == __name__): unittest.main()":                "",
		"if __name__ in ('__main__', '__mp_main__'): unittest.main()": "",

		class + mainBlock:            "",
		function + plain + pytest:    "",
		pytest + function:            "",
		function + mainBlock:         "2: warning: unittest never runs test_x",
		plain + mainBlock:            "2: warning: unittest never runs TestB",
		mainBlock + class:            "4: warning: TestA is defined after",
		class + class + mainBlock:    "4: warning: TestA is defined again, so the one on line 2",
		function + function + pytest: "warning: test_x is defined again",
		plain + "class TestC(TestB, TestCase): pass\n" + mainBlock:                 "",
		class + " def test_a(self): pass\n" + mainBlock:                            "4: warning: test_a is defined again",
		class + " async def test_b(self): pass\n" + mainBlock:                      "4: warning: unittest.TestCase never awaits test_b",
		class + guard + " print('hello')":                                          "warning: nothing in the __main__ block runs TestA",
		function + guard + " print('test_x')":                                      "warning: nothing in the __main__ block runs test_x",
		function + guard + " test_x()":                                             "",
		function + guard + " multigpu_main(__name__, __file__)":                    "",
		"def main(): pass\ndef test_x():\n main()\n" + guard + " main()":           "",
		"from unittest import main\n" + class + guard + " main(exit=False)":        "warning: exit=False",
		guard + " r = unittest.main(exit=False)\n exit(not r.result.ok())":         "",
		guard + " try:\n  unittest.main()\n except:\n  pass":                       "warning: an except or finally",
		guard + " unittest.main()\n try:\n  f()\n except:\n  pass":                 "",
		guard + " unittest.TextTestRunner().run(suite)":                            "warning: the test runner's result is dropped",
		guard + " r = unittest.TextTestRunner().run(s)\n exit(not r.successful())": "",
		guard + " exit(pytest.main(['test_other.py']))":                            "warning: pytest is given test_other.py",
		guard + " exit(pytest.main())":                                             "warning: pytest is given no file",
		guard + " exit(pytest.main(['-v', '-x']))":                                 "warning: pytest is given no file",
		guard + " exit(pytest.main(['dir/t.py']))":                                 "",
		guard + " exit(pytest.main([__file__, '--collect-only']))":                 "warning: with --collect-only",
	} {
		wantProblems(t, body, scanText(t, registered+body).Problems, strings.FieldsFunc(want, func(r rune) bool { return r == '\n' })...)
	}
}

func TestOnlyAnEnabledFileNeedsAnEntryPoint(t *testing.T) {
	const disabled = "register_npu_ci(1, 's', disabled='')\n"
	wantProblems(t, "", scanText(t, disabled).Problems)
	wantProblems(t, "", scanText(t, disabled+registered).Problems, "error: no __main__ block")
}
