"""Whether unittest or pytest is running cases in this process. Whatever they call then is part of a case."""

from __future__ import annotations

from . import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Each is told whether a run has begun or ended.
listeners: list[Callable[[bool], None]] = []


class _State:
    is_running = False


def is_running() -> bool:
    return _State.is_running


def begin() -> None:
    _set_running(True)
    events.begin_cases()


def end() -> None:
    _set_running(False)
    events.end_cases()


def _set_running(running: bool) -> None:
    _State.is_running = running
    for listener in listeners:
        listener(running)
