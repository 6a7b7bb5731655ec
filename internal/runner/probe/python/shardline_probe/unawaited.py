"""Tells of coroutines that were made and never awaited. An async test that is called like a plain one ends so."""

from __future__ import annotations

import warnings

from .wrapping import in_place_of, quietly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def on_unawaited(callback: Callable[[Any], None]) -> None:
    # Python calls this function whatever the filters of warnings say.
    warn = getattr(warnings, "_warn_unawaited_coroutine", None)
    if warn is None:
        return

    def tell_and_warn(coroutine: Any) -> None:
        quietly(callback, coroutine)
        warn(coroutine)

    warnings._warn_unawaited_coroutine = in_place_of(warn, tell_and_warn)  # type: ignore[attr-defined]
