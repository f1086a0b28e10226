"""The main suite. It needs LLVM's test tools and a Python with no packages."""

import os
import shutil
from pathlib import Path

import lit.formats

tests = Path(__file__).parent

config.name = "part"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".test", ".py"]
config.excludes = ["Inputs", "Peers", "lit.cfg.py", "lit.local.cfg"]
config.test_source_root = str(tests)
config.test_exec_root = os.path.join(config.part_build, "test")

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.part_build, "bin"), config.llvm_tools, os.environ["PATH"]]
)
config.environment["PYTHONPATH"] = os.pathsep.join(
    [str(tests / "Inputs"), os.path.join(config.part_build, "python")]
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

config.substitutions += [
    ("%python", config.part_python),
    ("%lit_script", config.part_lit),
    ("%mlir_include", config.mlir_include),
    ("%models", str(tests / "Inputs" / "models")),
    ("%corpus", config.part_corpus),
    ("%root", str(tests.parent)),
    ("%build", config.part_build),
]
if shutil.which("chromium"):
    config.available_features.add("chromium")
if config.part_corpus:
    config.available_features.add("corpus")
if config.part_sanitized:
    config.available_features.add("sanitizers")
    # A finding must not look like the exit status of a refused input.
    config.environment["ASAN_OPTIONS"] = "abort_on_error=1"
    config.environment["UBSAN_OPTIONS"] = "abort_on_error=1:print_stacktrace=1"
