"""Puts a new build of the browser UI into each wheel. An editable install serves the checkout's own."""

import os
import sys
import tempfile

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, os.path.dirname(__file__))

import environment
import ui


class BuildUi(BuildHookInterface):
    def dependencies(self):
        return [] if environment.EDITABLE in os.environ or ui.has_node() else [ui.NODE_WHEEL]

    def initialize(self, version, build_data):
        if version != "editable":
            self._built = tempfile.TemporaryDirectory()
            ui.build(self._built.name, sys.executable)
            build_data["force_include"][self._built.name] = "quality_studio/server/static"

    def finalize(self, version, build_data, artifact_path):
        if version != "editable":
            self._built.cleanup()
