"""Follows pytest's outermost session, as a plugin.

PYTEST_PLUGINS would not do: a child that inherits it without the probe's PYTHONPATH could not start pytest.
"""

from __future__ import annotations

import functools
import sys

from . import errors, events, framework

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def install() -> None:
    manager = sys.modules["_pytest.config"].PytestPluginManager
    initialize = manager.__init__

    @functools.wraps(initialize)
    def initialize_with_plugin(self: Any, *args: Any, **kwargs: Any) -> None:
        initialize(self, *args, **kwargs)
        if not framework.is_running():
            self.register(_Plugin(), "shardline-probe")

    manager.__init__ = initialize_with_plugin


class _Case:
    def __init__(self) -> None:
        self.outcome = events.SKIPPED
        self.seconds = 0.0
        self.error = ""
        self.has_exception = False
        self.runs_again = False


class _Plugin:
    def __init__(self) -> None:
        self.file_of = functools.lru_cache(None)(events.file_number)
        self.config: Any = None
        self.files_with_cases: set[int] = set()
        self.names: dict[str, tuple[int, str]] = {}  # by node id
        self.running: dict[str, _Case] = {}
        self.has_begun = False

    def pytest_configure(self, config: Any) -> None:
        self.config = config

    def _file_of_node(self, node: Any) -> int:
        return self.file_of(getattr(node, "path", None) or node.fspath)

    def _is_ours(self, file: int) -> bool:
        # With xdist the workers collect and run, and report for themselves.
        is_controller = self.config.pluginmanager.has_plugin("dsession")
        return not is_controller and (file != events.OTHER_FILE or events.owns_all_cases())

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            file = self.file_of(self.config.rootdir / report.nodeid.partition("::")[0])
            if self._is_ours(file):
                events.ended(file, "", events.SKIPPED)

    def pytest_itemcollected(self, item: Any) -> None:
        self.files_with_cases.add(self._file_of_node(item))

    def pytest_collection_finish(self, session: Any) -> None:
        cases = []
        for item in session.items:
            file = self._file_of_node(item)
            if self._is_ours(file):
                name = item.nodeid if file == events.OTHER_FILE else item.nodeid.partition("::")[2] or item.name
                self.names[item.nodeid] = (file, name)
                cases.append((file, name))
        for file in self.files_with_cases - {file for file, _ in cases}:
            if self._is_ours(file):  # a marker, -k or a plugin has deselected all its cases
                events.ended(file, "", events.SKIPPED)
        if cases or events.owns_all_cases():
            events.collected(cases, shared=hasattr(self.config, "workerinput"))
        else:
            events.write("foreign")
        if not self.has_begun:
            self.has_begun = True
            framework.begin()

    def pytest_unconfigure(self) -> None:
        if self.has_begun:
            framework.end()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if nodeid in self.names:
            self.running[nodeid] = _Case()
            events.started(*self.names[nodeid])

    def pytest_runtest_logreport(self, report: Any) -> None:
        case = self.running.get(report.nodeid)
        if case is None:
            return
        case.seconds += report.duration
        if report.outcome == "rerun":  # by pytest-rerunfailures
            case.runs_again = True
        elif case.outcome in (events.FAILED, events.ERROR):
            return
        elif report.failed:
            case.outcome = events.FAILED if report.when == "call" else events.ERROR
            case.error = case.error or errors.shorten(report.longreprtext)
        elif hasattr(report, "wasxfail") or (report.passed and report.when == "call"):
            case.outcome = events.PASSED

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        error = call.excinfo.value
        if report.when == "collect":
            file = self._file_of_node(node)
            if self._is_ours(file):
                # pytest wraps a module's own exception in one that holds its text.
                wraps = type(error).__name__ == "CollectError"
                events.ended(file, "", events.ERROR, 0, errors.describe((error.__cause__ or error) if wraps else error))
            return
        case = self.running.get(report.nodeid)
        if case is not None and not case.has_exception:
            case.error, case.has_exception = errors.describe(error), True

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        case = self.running.pop(nodeid, None)
        if case is not None and not (case.runs_again and case.outcome == events.SKIPPED):
            failed = case.outcome in (events.FAILED, events.ERROR)
            events.ended(*self.names[nodeid], case.outcome, case.seconds, case.error if failed else "")
