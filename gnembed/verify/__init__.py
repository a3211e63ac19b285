"""Runs the compiled C, and compares it with the interpreter and the float model."""

from gnembed.chips.tools import MissingTool
from gnembed.verify.checks import run_c, verify, with_bounds_and_check
from gnembed.verify.costs import measure_within
from gnembed.verify.report import Cost, Report

__all__ = [
    "Cost",
    "MissingTool",
    "Report",
    "measure_within",
    "run_c",
    "verify",
    "with_bounds_and_check",
]
