"""Whether unittest or pytest is running cases in this process. Whatever they call then is part of a case."""

from __future__ import annotations

from . import events


class _State:
    is_running = False


def is_running() -> bool:
    return _State.is_running


def begin() -> None:
    _State.is_running = True
    events.begin_cases()


def end() -> None:
    _State.is_running = False
    events.end_cases()
