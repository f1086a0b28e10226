# Python is not built with the sanitizers, so it cannot load our library then.
# UNSUPPORTED: sanitizers
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %models
"""part_opt.compile gives what the command gives, and survives what goes wrong."""

import html
import os
import pickle
import re
import select
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import part_opt
from part import opt
from part_opt import _worker

models = Path(sys.argv[1])
cnn, classifier = models / "cnn.pt2", models / "classifier.pt2"


def script(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)
    return f"./{name}"


def by_command(model, *flags):
    reports = [f"--partition-report=file=command.{x}" for x in ("txt", "json", "html")]
    opt(model, *flags, *reports, "-o", "command.pte")
    return Path("command.pte").read_bytes()


def check(model, target, *flags):
    program = part_opt.compile(model, target=target)
    assert program.buffer == bytes(program) == by_command(model, *flags), target
    for extension in "txt", "json", "html":
        program.report.save(f"python.{extension}")
        ours, theirs = (Path(f"{x}.{extension}") for x in ("python", "command"))
        assert ours.read_bytes() == theirs.read_bytes(), (target, extension)
    return program


def refused(words, model, target=(), kind=part_opt.CompileError, **options):
    try:
        part_opt.compile(model, target, **options)
    except kind as error:
        assert words in str(error), error
        return error
    raise AssertionError(words)


# Each kind of target, and several in order.
Path("model-converter").symlink_to(script("converter", 'echo vgf > "$4"'))
os.environ["PATH"] = f"{Path.cwd()}:{os.environ['PATH']}"
vendor = "--compile-partitions=backend=mps command=cp"
check(cnn, [])
assert check(cnn, "xnnpack", "--xnnpack-partition") == part_opt.compile(cnn)
check(cnn, "executor", "--executor-partition")
check(cnn, "vgf", "--arm-partition=target=vgf")
program = check(
    classifier,
    ("mps", vendor, "executor"),
    *("--mps-partition", vendor, "--executor-partition"),
)
assert "executor" in [x["backend"] for x in program.report["partitions"]]
assert f"{program.report}\n" == Path("command.txt").read_text()
[page] = re.findall(r'srcdoc="([^"<]*)"', program._repr_html_())
assert html.unescape(page) == Path("command.html").read_text()
assert pickle.loads(pickle.dumps(program)) == program

# A target file is told by its name, or by being a Path.
npu = "--compile-partitions=backend=npu command=cp"
for name in "npu.yaml", "npu", "--a {b}, 'c'=.yml", 'a "b".yaml':
    Path(name).write_text("name: npu\nops: [{op: aten.conv2d}]")
check(cnn, ["npu.yaml", npu], "--custom-partition=target-file=npu.yaml", npu)
for path in Path("npu"), Path("--a {b}, 'c'=.yml"), 'a "b".yaml':
    assert part_opt.compile(cnn, [path, npu]).buffer == Path("command.pte").read_bytes()
refused("none.yaml", cnn, "none.yaml")

# Each kind of model.
wanted = by_command(cnn)
Path("-").symlink_to(cnn)
odd = Path(os.fsdecode(b"--a 'b\"\n\xff.pt2"))
odd.symlink_to(cnn)
data = cnn.read_bytes()
for model in str(cnn), "-", odd, data, bytearray(data), memoryview(data):
    assert part_opt.compile(model, []).buffer == wanted
Path("cnn.mlir").write_text(opt(cnn))
assert part_opt.compile(opt(cnn).encode(), []).buffer == by_command("cnn.mlir")
assert "torch" not in sys.modules

# A file is replaced whole, through a link, and keeps its mode.
Path("old.pte").touch(0o640)
Path("link.pte").symlink_to("old.pte")
program.save("link.pte")
assert Path("old.pte").read_bytes() == program.buffer
assert Path("old.pte").stat().st_mode & 0o777 == 0o640 and not list(Path().glob(".*"))
try:
    program.save("no/folder.pte")
    raise AssertionError
except FileNotFoundError as error:
    assert error.filename == "no/folder.pte"

# Errors are the command's.
error = refused("there is no compiler", classifier, "mps")
done = opt(classifier, "--mps-partition", "-o=x.pte", check=False)
assert error.diagnostics == [done.stderr.strip()] and error.report["partitions"]
assert pickle.loads(pickle.dumps(error)).diagnostics == error.diagnostics
assert refused("none.pt2: error: No such file", "none.pt2").report is None
refused("<bytes>: error: the archive is truncated", data[: len(data) // 2])
refused("<bytes>:2:3: error:", b"\n  nonsense")
refused("<bytes>: error: the file is empty", b"")
refused("there is no target 'xnpack'", cnn, "xnpack")
refused("the targets are: ethos-u55-32", cnn, "ethos-u55")
refused("no such option ful", cnn, "--mps-partition=ful")
refused("there is no pass 'cse'", cnn, ["--partition-report=file=ran", "--cse"])
assert not Path("ran").exists()
refused("torch.export.export", object(), kind=TypeError)
refused("not bytes", cnn, b"mps", kind=TypeError)

# A crash is an exception.
crash = script("crash", "kill -SEGV $PPID")
refused("Segmentation fault", cnn, ["mps", vendor.replace("=cp", f"={crash}")])

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    part_opt.compile(cnn, "--lower-to-tosa")
[warning] = caught
assert warning.category is part_opt.CompileWarning and warning.filename == __file__
assert "has nothing to do" in str(warning.message)

# Several methods, from a path and from bytes.
cache = models / "kv_cache.pt2"
program = part_opt.compile(
    {"see": cnn, "step": cache.read_bytes()}, constants={"ids": (1, 2), "on": True}
)
assert program.buffer == by_command(
    f"--method=see={cnn}",
    f"--method=step={cache}",
    "--constant-method=ids=[1,2]",
    "--constant-method=on=true",
    "--xnnpack-partition",
)
refused("<step>:1:1: error:", {"see": cnn, "step": b"nonsense"})
refused("no public function", {})
refused("a method needs a name", {"": cnn})
refused("a method's name is a str", {1: cnn}, kind=TypeError)
refused("not str", cnn, kind=TypeError, constants={"name": "1"})
refused("named 'see' already", {"see": cnn}, constants={"see": 1})

# A file that is written while its weights are mapped.
Path("model.pt2").write_bytes(cnn.read_bytes())
touch = script("touches", 'touch -d tomorrow model.pt2; cp "$1" "$2"')
steps = ["mps", f"--compile-partitions=backend=mps command={touch}"]
refused("changed while it was being read", "model.pt2", steps)

# A caller that is killed leaves neither a compiler nor a folder. The compiler holds
# the pipe open for as long as it runs.
os.mkfifo("alive")
os.mkdir("scratch")
slow = script("slow", "exec 3>alive; exec sleep 600")
steps = ["mps", f"--compile-partitions=backend=mps command={slow}"]
code = f"import part_opt; part_opt.compile({str(cnn)!r}, {steps})"
environment = os.environ | {"TMPDIR": os.path.abspath("scratch")}
with (
    subprocess.Popen([sys.executable, "-c", code], env=environment) as caller,
    open("alive") as alive,
):
    caller.kill()
    assert select.select([alive], [], [], 60)[0], "the compiler still runs"
assert not os.listdir("scratch")

# A caller that ignores SIGCHLD still learns of a failed compiler. The library must
# leave its host's signals alone, and so can only say that it does not know.
half = script("half", 'echo half > "$2"; exit 3')
steps = ["mps", f"--compile-partitions=backend=mps command={half}"]
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
refused("exited with status 3", cnn, steps)
job = (os.fsencode(cnn), None), [], []
[diagnostic], _, no_program = _worker.run(job, list(map(os.fsencode, steps)))
assert b"ignores SIGCHLD" in diagnostic and no_program is None
