"""Follows unittest's outermost run. A suite that a case runs for its own purposes is no part of the file's result."""

from __future__ import annotations

import functools
import unittest

from . import errors, events, framework
from .unawaited import on_unawaited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

__unittest = True  # unittest leaves this module's frames out of its tracebacks.

_RESULT_METHODS = (
    "startTest",
    "stopTest",
    "addSuccess",
    "addSkip",
    "addFailure",
    "addError",
    "addSubTest",
    "addExpectedFailure",
    "addUnexpectedSuccess",
)


def install() -> None:
    if hasattr(unittest, "TestSuite"):  # else a module of the project has taken the name
        unittest.TestSuite.run = _followed(unittest.TestSuite.run)  # type: ignore[method-assign]
        unittest.TestCase.__call__ = _followed(unittest.TestCase.__call__)  # type: ignore[method-assign]
        on_unawaited(_Run.fail_unawaited)


def _followed(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def follow(tests: Any, *args: Any, **kwargs: Any) -> Any:
        result = args[0] if args else kwargs.get("result")
        if framework.is_running() or not hasattr(result, "__dict__"):
            return run(tests, *args, **kwargs)
        framework.begin()
        try:
            with _Run(tests, result):
                return run(tests, *args, **kwargs)
        finally:
            framework.end()

    return follow


def _cases_in(tests: Any) -> Iterator[Any]:
    if isinstance(tests, unittest.BaseTestSuite):
        for test in tests:
            yield from _cases_in(test)
    elif hasattr(tests, "id"):
        yield tests


class _Case:
    def __init__(self, test: Any) -> None:
        self.method = getattr(test, "_testMethodName", "")
        self.began = events.now()
        self.outcome = events.SKIPPED
        self.error = ""


class _Run:
    """Listens to the result object itself, since a project's own class need not call unittest's methods."""

    current: _Run | None = None

    def __init__(self, tests: Any, result: Any) -> None:
        self.result = result
        self.names: dict[str, str] = {}  # by id
        self.waiting: dict[str, int] = {}  # how often each id is still to run
        self.running: dict[str, _Case] = {}
        self.replaced: dict[str, Any] = {}
        owns_all = events.owns_all_cases()
        in_file = functools.lru_cache(None)(events.file_of_module)
        for test in _cases_in(tests):
            module = type(test).__module__
            if owns_all or in_file(module) != events.OTHER_FILE:
                self.names[test.id()] = test.id().removeprefix(module + ".")
                self.waiting[test.id()] = self.waiting.get(test.id(), 0) + 1
        self.is_ours = owns_all or bool(self.names)

    def __enter__(self) -> None:
        if not self.is_ours:
            events.write("foreign")
            return
        events.collected([(0, self.names[key]) for key, count in self.waiting.items() for _ in range(count)])
        _Run.current = self
        for name in _RESULT_METHODS:
            if hasattr(self.result, name):
                self.replaced[name] = vars(self.result).get(name)
                setattr(self.result, name, self._listener(getattr(self, name), getattr(self.result, name)))

    def __exit__(self, *_: object) -> None:
        _Run.current = None
        for name, own in self.replaced.items():
            if own is None:
                vars(self.result).pop(name, None)
            else:
                setattr(self.result, name, own)

    @staticmethod
    def _listener(listen: Callable[..., None], method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(*args: Any, **kwargs: Any) -> Any:
            listen(*args, *kwargs.values())
            return method(*args, **kwargs)

        return call

    @classmethod
    def fail_unawaited(cls, coroutine: Any) -> None:
        for case in cls.current.running.values() if cls.current else ():
            if case.method == coroutine.__name__:
                case.outcome = events.FAILED
                case.error = f"{case.method} is async and never ran; derive its class from IsolatedAsyncioTestCase"

    def startTest(self, test: Any) -> None:
        if test.id() in self.names:
            self.running[test.id()] = _Case(test)
            events.started(0, self.names[test.id()])

    def stopTest(self, test: Any) -> None:
        case = self.running.pop(test.id(), None)
        if case is not None:
            self._end(test.id(), case.outcome, events.now() - case.began, case.error)

    def addSuccess(self, test: Any, *_: Any) -> None:
        case = self._case_of(test)
        if case is not None and case.outcome == events.SKIPPED:
            case.outcome = events.PASSED

    addExpectedFailure = addSuccess

    def addSubTest(self, test: Any, _subtest: Any, error: Any) -> None:
        if error is None:
            self.addSuccess(test)
        else:
            self.addFailure(test, error)

    def addUnexpectedSuccess(self, test: Any, *_: Any) -> None:
        self._fail(test, "the case passed, and is marked as an expected failure")

    def addFailure(self, test: Any, error: Any = None, *_: Any) -> None:
        raised = error[1] if isinstance(error, tuple) else None
        self._fail(test, errors.describe(raised) if isinstance(raised, BaseException) else errors.shorten(str(error)))

    addError = addFailure

    def addSkip(self, test: Any, *_: Any) -> None:
        if self._case_of(test) is not None:
            return
        # A fixture skips the cases of its class or module. Python 3.12.1 does not start a case that it skips.
        scope = _fixture_and_scope(test)[1] + "."
        for key, count in self.waiting.items():
            if key == test.id() or key.startswith(scope):
                for _count in range(count):
                    self._end(key, events.SKIPPED)

    def _case_of(self, test: Any) -> _Case | None:
        is_subtest = type(test).__name__ == "_SubTest"
        return self.running.get((test.test_case if is_subtest else test).id())

    def _fail(self, test: Any, error: str) -> None:
        case = self._case_of(test)
        if case is None:
            fixture, scope = _fixture_and_scope(test)
            name = f"{scope.rpartition('.')[2]}.{fixture}" if fixture.endswith("Class") else fixture
            events.ended(0, name, events.ERROR, 0, error)
        elif case.outcome != events.FAILED:
            case.outcome, case.error = events.FAILED, error

    def _end(self, key: str, outcome: str, seconds: float = 0, error: str = "") -> None:
        self.waiting[key] -= 1
        events.ended(0, self.names[key], outcome, seconds, error)


def _fixture_and_scope(test: Any) -> tuple[str, str]:
    """Reads the id by which unittest tells of a fixture, such as "setUpClass (module.Class)"."""
    fixture, _, scope = test.id().partition(" (")
    return fixture, scope.removesuffix(")")
