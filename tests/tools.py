"""Lets a test name the tools that it needs."""

import os
import shutil

import pytest

from gnembed.chips import CHIPS
from gnembed.chips.tools import MissingTool, host_compiler
from gnembed.verify.simulated import ready_chip


def require(*tools_or_chips):
    """Each is a chip, "host" (its C compiler) or a program. An absent one skips the test, or fails in CI."""
    for name in tools_or_chips:
        if reason := _why_absent(name):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def _why_absent(name):
    try:
        if name == "host":
            host_compiler()
        elif name in CHIPS:
            ready_chip(name)
        elif not shutil.which(name):
            return f"{name} is not installed"
    except MissingTool as error:
        return str(error)
    return None
