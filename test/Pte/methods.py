# RUN: rm -rf %t && mkdir %t && %python %s %t %models
"""Programs of several methods. The peers' suite runs such programs."""

import shutil
import sys
from pathlib import Path

from part import opt, report

folder, models = map(Path, sys.argv[1:])
out = folder / "model.pte"
CNN, CACHE = models / "cnn.pt2", models / "kv_cache.pt2"
ROW, MUTABLE = "!torch.vtensor<[4],f32>", "!torch.tensor<[4],f32>"


def program(*arguments, text=None):
    return report(*arguments, "--compile-partitions", text=text)["program"]


def names(*arguments, text=None):
    return [method["name"] for method in program(*arguments, text=text)["methods"]]


def refused(words, *arguments):
    done = opt(*arguments, "-o", out, check=False)
    assert done.returncode == 1 and done.stderr.count("error:") == 1, done
    assert words in done.stderr and not out.exists(), done


def save(name, text):
    (folder / name).write_text(text)
    return folder / name


def writer(first="0.0"):
    return f"""func.func @main(%x: {ROW}, %s: {MUTABLE}
        {{part.buffer = "total", part.initial = dense<{first}> : tensor<4xf32>}}) {{
      torch.overwrite.tensor.contents %x overwrites %s : {ROW}, {MUTABLE}
      return
    }}"""


def reader(first="0.0", size=4):
    kind = f"!torch.vtensor<[{size}],f32>"
    return f"""func.func @main() -> {kind} {{
      %0 = torch.vtensor.literal(dense<{first}> : tensor<{size}xf32>) : {kind} loc("total")
      return %0 : {kind}
    }}"""


# With --method, standard input is read only if it is named.
odd = shutil.copy(CNN, folder / "my model, a=1 {x}.pt2")
assert names(f"--method=a b={odd}", "--method", f"c={CACHE}") == ["a b", "c"]
assert names(CNN, f"--method=step={CACHE}", "--constant-method=n=1") == [
    *["forward", "step", "n"]
]
assert names("-", f"--method=b={CNN}", text=writer()) == ["forward", "b"]
assert names("--constant-method=n=1", text=writer()) == ["forward", "n"]
LOOP = models / "while_loop.pt2"
assert names(f"--method=a={LOOP}", f"--method=b={LOOP}") == ["a", "b"]

# Equal weights are one resource, and a saved module gives the same program.
twice = [f"--method=a={CNN}", f"--method=b={odd}"]
assert opt(*twice).count('"0x') == opt(CNN).count('"0x') > 0
opt(*twice, "--xnnpack-partition", "-o", folder / "twice.pte")
opt(save("twice.mlir", opt(*twice)), "--xnnpack-partition", "-o", folder / "again.pte")
assert (folder / "twice.pte").read_bytes() == (folder / "again.pte").read_bytes()

# A weight of a written buffer's name is that state, in an arena of its own. The
# arena also has a mark of 16 bytes, which says that the first values are there.
write, read = (
    f"--method={f.__name__}={save(f.__name__, f())}" for f in (writer, reader)
)
for both in [write, read], [read, write]:
    found = program(*both)
    assert [sorted(x["methods"]) for x in found["shared_states"]] == [
        ["reader", "writer"]
    ]
    assert [x["state_arena_bytes"] for x in found["methods"]] == [32, 32]
text = " ".join(opt(*both, "--partition-report=file=-", "-o", folder / "x.pte").split())
assert "share_memory_arenas=true" in text and "total: reader, writer" in text
assert "32 of those bytes are a second arena" in text
found = program(write, f"--method=other={CNN}")
assert [x["state_arena_bytes"] for x in found["methods"]] == [16, 0]
assert not found["shared_states"]
# One method needs only one arena.
found = program(write, "--constant-method=n=1")
assert [x["state_arena_bytes"] for x in found["methods"]] == [0, 0]

for value, types in [
    ("-3", "!torch.int"),
    ("1e-5", "!torch.float"),
    (" True ", "!torch.bool"),
    ("[2, 0.5,false]", "(!torch.int, !torch.float, !torch.bool)"),
    ("1,2", "(!torch.int, !torch.int)"),
]:
    assert f"@n() -> {types} {{" in opt(CNN, f"--constant-method=n={value}"), value

for value in "two", "[1", "1;2", "[1,,2]", "[[1]]", " ", "9223372036854775808":
    refused(
        "the constant method 'n' cannot return", CNN, f"--constant-method=n={value}"
    )
for text in "a", "=a", "a=", "a=-":
    refused("must be NAME=FILE", f"--method={text}")
refused("must be NAME=VALUE", CNN, "--constant-method=n")
refused("missing.pt2: error: No such file", f"--method=a={folder}/missing.pt2")
refused("named 'a' already", f"--method=a={CNN}", f"--method=a={CACHE}")
refused("named 'a' already", f"--method=a={CNN}", "--constant-method=a=1")
refused("needs one program, and this holds 2", f"--method=a={folder}/twice.mlir")
refused("not only functions", f"--method=a={save('x', 'module { module {} }')}")
refused("x:1:1: error:", f"--method=a={save('x', 'nonsense')}")
partitioned = save("partitioned.mlir", opt(CNN, "--xnnpack-partition"))
refused("after partitioning", f"--method=a={partitioned}")
refused("after partitioning", partitioned, f"--method=a={CNN}")
refused("its first values differ", write, f"--method=r={save('x', reader('1.0'))}")
refused("its first values differ", write, f"--method=w={save('x', writer('1.0'))}")
refused("its types differ", write, f"--method=r={save('x', reader(size=5))}")
BUFFER = f'{MUTABLE} {{part.buffer = "b", part.initial = dense<0.0> : tensor<4xf32>}}'
twins = f"func.func @main(%a: {BUFFER}, %b: {BUFFER}) {{ return }}"
refused("two buffers are named 'b'", save("x", twins))
done = opt(f"--method=a={odd}", "-o", odd, check=False)
assert done.returncode == 1 and odd.read_bytes() == CNN.read_bytes()
