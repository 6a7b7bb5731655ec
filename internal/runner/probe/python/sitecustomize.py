"""Starts the probe, and then gives way to the project's own sitecustomize.

Every Python that a test starts loads this file, so it keeps to syntax that all of them know.
"""

import os
import sys

if sys.version_info >= (3, 9):  # noqa: UP036
    import shardline_probe

    shardline_probe.start()

sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
this_module = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
    sys.modules["sitecustomize"] = this_module
