"""Turns a PyTorch model into a file that ExecuTorch runs on a device."""

from ._compile import CompileError, CompileWarning, Program, compile
from ._profile import Profile
from ._report import Report

__all__ = ["CompileError", "CompileWarning", "Profile", "Program", "Report", "compile"]
