"""Keeps the probe's own functions from changing what a test does. functools would cost a plain script 3 ms."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# warnings passes over frames whose file name has these two words, so a warning still names the test's own line.
WRAPPER_FILE = "<shardline probe, hidden as importlib._bootstrap is>"


def in_place_of(original: Any, wrapper: Any) -> Any:
    """Returns wrapper, with the name and attributes of the function that it calls."""
    wrapper.__code__ = wrapper.__code__.replace(co_filename=WRAPPER_FILE)
    for name in ("__module__", "__name__", "__qualname__", "__doc__"):
        quietly(setattr, wrapper, name, getattr(original, name, None))
    vars(wrapper).update(getattr(original, "__dict__", {}), __wrapped__=original)
    return wrapper


def quietly(function: Callable[..., Any], *args: Any) -> Any:
    """Returns None in place of an exception. The test must go on, and a case whose end is lost does not pass."""
    try:
        return function(*args)
    except Exception:
        return None
