"""Calls a function when a module has been imported, without importing it."""

from __future__ import annotations

import sys

from .wrapping import in_place_of, quietly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class _Finder:
    def __init__(self) -> None:
        self.callbacks: dict[str, Callable[[], None]] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.callbacks or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                quietly(self._call_after_loading, spec)
                return spec
        return None

    def _call_after_loading(self, spec: ModuleSpec) -> None:
        loader = spec.loader
        if loader is None:
            return
        load = loader.exec_module

        def load_and_call(module: ModuleType) -> None:
            if module.__name__ != spec.name:  # one loader may serve many modules
                return load(module)
            vars(loader).pop("exec_module", None)
            load(module)
            quietly(self.callbacks[spec.name])

        vars(loader)["exec_module"] = in_place_of(load, load_and_call)


_finder = _Finder()


def after_import(name: str, callback: Callable[[], None]) -> None:
    if name in sys.modules:
        quietly(callback)
        return
    if not _finder.callbacks:
        sys.meta_path.insert(0, _finder)
    _finder.callbacks[name] = callback
