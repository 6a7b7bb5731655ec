"""Gives way to the project's own sitecustomize, and then starts the probe.

Every Python that a test starts loads this file, so it keeps to syntax that all of them know.
"""

import os
import sys

is_supported = sys.version_info >= (3, 9)
if is_supported:
    import shardline_probe

sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
this_module = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", this_module)
    if is_supported:
        shardline_probe.start()
