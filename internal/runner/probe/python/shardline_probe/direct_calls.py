"""Makes a case of each test function that a script calls by itself.

The script's top level is traced until its tests are defined, and each is wrapped as it appears. Tracing slows down
whatever is called, so it pauses during imports and tests.
"""

from __future__ import annotations

import builtins
import contextvars
import functools
import sys
from types import CodeType, FunctionType

from . import errors, events, framework
from .unawaited import on_unawaited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, TracebackType
    from typing import Any

# Flags of a code object.
_IS_FUNCTION, _IS_COROUTINE = 0x2, 0x80

_in_case = contextvars.ContextVar("in_case", default=False)


class _Tracer:
    def __init__(self) -> None:
        self.script: FrameType | None = None
        self.expected: list[str] = []  # the names that are still to be defined
        self.wrapped: dict[str, object] = {}

    def resume(self) -> None:
        self.other_tracer, self.real_import = sys.gettrace(), builtins.__import__
        builtins.__import__ = self.untraced_import
        sys.settrace(self.on_call)

    def pause(self) -> bool:
        """Returns whether there was anything to pause. It undoes only what nobody has replaced since."""
        if sys.gettrace() != self.on_call:
            return False
        sys.settrace(self.other_tracer)
        if builtins.__import__ == self.untraced_import:
            builtins.__import__ = self.real_import
        return True

    def untraced_import(self, *args: Any, **kwargs: Any) -> Any:
        paused = self.pause()
        try:
            return self.real_import(*args, **kwargs)
        finally:
            if paused:
                self.resume()

    def on_call(self, frame: FrameType, _event: str, _arg: Any) -> Any:
        code = frame.f_code
        is_main = code.co_name == "<module>" and frame.f_globals.get("__name__") in ("__main__", "__mp_main__")
        if self.script is not None or not is_main:
            return None
        if events.file_number(code.co_filename) == events.OTHER_FILE:
            if code.co_filename != "<string>":  # with that, multiprocessing starts a child
                self.pause()
            return None
        self.script = frame
        defined = [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        self.expected = [d.co_name for d in defined if d.co_name.startswith("test") or not d.co_flags & _IS_FUNCTION]
        return self.on_line

    def on_line(self, frame: FrameType, event: str, _arg: Any) -> Any:
        names = frame.f_globals
        for name in set(self.expected):
            if name in names and names[name] is not self.wrapped.get(name):
                self.wrapped[name] = names[name] = _wrap_definition(names[name], name)
                self.expected.remove(name)
        if self.expected and event != "return":
            return self.on_line
        self.pause()
        frame.f_trace = None
        return None


_tracer = _Tracer()


def install() -> None:
    on_unawaited(_report_unawaited)
    _tracer.resume()


def _wrap_definition(value: Any, name: str) -> Any:
    if isinstance(value, FunctionType):
        return _wrap(value, name)
    if not isinstance(value, type) or type(value).__module__ == "enum":
        return value
    members = {key: member for base in reversed(value.__mro__) for key, member in vars(base).items()}
    for key, member in members.items():
        if key.startswith("test") and isinstance(member, FunctionType):
            setattr(value, key, _wrap(member, f"{name}.{key}"))
        elif key.startswith("test") and isinstance(member, (staticmethod, classmethod)):
            setattr(value, key, type(member)(_wrap(member.__func__, f"{name}.{key}")))
    return value


def _wrap(test: Callable[..., Any], name: str) -> Callable[..., Any]:
    async def await_test(*args: Any, **kwargs: Any) -> Any:
        with _Case(name):
            return await test(*args, **kwargs)

    def call_test(*args: Any, **kwargs: Any) -> Any:
        with _Case(name):
            return test(*args, **kwargs)

    is_async = hasattr(test, "__code__") and test.__code__.co_flags & _IS_COROUTINE
    return functools.update_wrapper(await_test if is_async else call_test, test)


def _report_unawaited(coroutine: Any) -> None:
    if coroutine.cr_code.co_name == "await_test" and not framework.is_running():
        name = coroutine.__qualname__
        events.ended(0, name, events.FAILED, 0, f"{name} is async and never ran; await it, as with asyncio.run")


class _Case:
    """One call of a test. It is no case of its own if another case makes it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.counts = not _in_case.get() and not framework.is_running()

    def __enter__(self) -> None:
        self.paused = _tracer.pause()
        if self.counts:
            _in_case.set(True)
            self.began, self.framework_runs = events.now(), framework.runs()
            events.begin_cases()
            events.started(0, self.name)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: TracebackType | None) -> None:
        if self.counts:
            _in_case.set(False)
            events.end_cases()
            self._report(error)
        if self.paused:
            _tracer.resume()

    def _report(self, error: BaseException | None) -> None:
        seconds = events.now() - self.began
        if framework.runs() > self.framework_runs and (error is None or isinstance(error, SystemExit)):
            events.write("withdrawn", 0, self.name)  # it only launched a framework, whose cases tell the result
        elif error is None:
            events.ended(0, self.name, events.PASSED, seconds)
        else:
            events.ended(0, self.name, errors.outcome_of(error), seconds, errors.describe(error))
