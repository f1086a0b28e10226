# RUN: rm -rf %t && %python %s %t %root/tools/scripts/summarize_checks.py %lit_script
"""CI's last line has lit's real counts, and an unexpected skip is a failure."""

import subprocess
import sys
from pathlib import Path

folder, script, lit = map(Path, sys.argv[1:])
folder.mkdir()
(folder / "lit.cfg.py").write_text("""import lit.formats
config.name, config.suffixes = "demo", [".test"]
config.test_format = lit.formats.ShTest()
config.available_features.add("sanitizers")
""")
(folder / "passes.test").write_text("RUN" + ": true\n")


def check(suite, lines, counts, *flags):
    """`lines` are a second test, with = for each colon, which lit would read here."""
    (folder / "other.test").write_text(lines.replace("=", ":") + "\n")
    command = [sys.executable, lit, "-j1", f"--output={folder}/{suite}.json", folder]
    status = subprocess.run(command, capture_output=True).returncode
    (folder / f"{suite}.status").write_text(f"{status}\n")
    command = [sys.executable, script, folder, "--suites", suite, *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    last = done.stdout.splitlines()[-1]
    assert last == "{} passed, {} failed, {} skipped".format(*counts), done
    assert done.returncode == bool(counts[1])
    assert ("other.test" in done.stdout) == (counts[0] == 1)


check("main", "RUN= false", (1, 1, 0))
check("main", "REQUIRES= corpus\nRUN= true", (1, 0, 1), "--no-corpus")
check("main", "REQUIRES= corpus\nRUN= true", (1, 1, 0))
check("main", "REQUIRES= chromium\nRUN= true", (1, 1, 0), "--no-corpus")
check("sanitized", "UNSUPPORTED= sanitizers\nRUN= true", (1, 0, 1))
check("main", "UNSUPPORTED= sanitizers\nRUN= true", (1, 1, 0))
# A suite and a step that left no result.
check("main", "RUN= true", (2, 2, 0), "peers", "--steps", "lint")
