"""Puts a new build of the browser UI into each wheel. An editable install serves the checkout's own.

With QUALITY_WITHOUT_UI set, as in the GitHub Action, the wheel has everything but the page of `quality serve`. So has
the one that pre-commit builds for the hook.
"""

import glob
import os
import sys
import tempfile

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, os.path.dirname(__file__))

import environment
import ui

# A hook cannot set a variable for its install. pre-commit makes the hook's environment inside its clone, by this name.
_IS_FOR_HOOK = bool(glob.glob("py_env-*", root_dir=environment.ROOT))
WANTED = not (_IS_FOR_HOOK or os.environ.get("QUALITY_WITHOUT_UI"))


class BuildUi(BuildHookInterface):
    def dependencies(self):
        return [] if not WANTED or environment.EDITABLE in os.environ or ui.has_node() else [ui.NODE_WHEEL]

    def initialize(self, version, build_data):
        if WANTED and version != "editable":
            self._built = tempfile.TemporaryDirectory()
            try:
                ui.build(self._built.name, sys.executable)
            except ui.BuildFailed as error:
                sys.exit(f"{error} With QUALITY_WITHOUT_UI=1, all but the page of `quality serve` is installed.")
            build_data["force_include"][self._built.name] = "quality_studio/server/static"

    def finalize(self, version, build_data, artifact_path):
        if WANTED and version != "editable":
            self._built.cleanup()
