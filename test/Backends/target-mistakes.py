# RUN: %python %s %models %t
"""A mistake in a target file gets one error, with its line and what was meant."""

import sys
from pathlib import Path

from part import opt

models, scratch = map(Path, sys.argv[1:])
scratch.mkdir(parents=True, exist_ok=True)
path = scratch / "t.yaml"
MODULE = """func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}"""


def run(text, options=""):
    path.write_bytes(text.encode("latin-1"))
    flag = f"--custom-partition=target-file={path} {options}"
    return opt(flag, text=MODULE, check=False)


def conv(condition):
    return f"name: t\nops:\n- op: aten.conv2d\n  require: {condition}"


BOMB = "".join(f"- &a{i + 1} [*a{i}, *a{i}]\n" for i in range(14))
CASES = [
    ("", 1, "the file is empty"),
    ("aten.relu\naten.add", 1, "expected 'key: value'"),
    ("ops: aten.relu", 1, "needs a 'name'"),
    ("name: t\nops: []", 1, "needs 'ops'"),
    ("name: a b\nops: aten.relu", 1, "name is 'a b'"),
    ("name: t\nmax-rank: 4", 2, "the nearest is 'max_rank'"),
    ("name: t\nops: aten.relu\nops: aten.add", 3, "given twice; see line 2"),
    ("name: t\nmemory:\nops: aten.relu", 2, "'memory' has no value"),
    ("name: t\nmemory: 2 Mbit", 2, "not a size"),
    ("name: t\nmemory: 2,048 KB", 2, "not a size"),
    ("name: t\nmemory: 1.5", 2, "not a size"),
    ("name: t\nmemory: 0", 2, "leave it out"),
    ("name: t\nmemory: 9999 GB", 2, "over the limit"),
    ("name: t\ndtypes: [int8, flaot32]", 2, "the nearest is 'float32'"),
    ("name: t\nmax_rank: four", 2, "whole number"),
    ("name: t\noptimize: maybe", 2, "true or false"),
    ("name: t\nops: aten.relu\nbrackets: integers", 3, "the nearest is 'integer'"),
    ("name: t\nops:\n\t- aten.relu", 3, "not tabs"),
    ("name: t\n# caf\xe9 au lait\nops: aten.relu", 2, "as UTF-8"),
    ("name: t\nops: aten.relu\n---\nname: u", 4, "a second document"),
    ("```yaml\nname: t\n```", 1, "remove the ```"),
    ("name:\xc2\xa0t\nops: aten.relu", 2, "no-break space"),
    ("name: t\nops: *all", 2, "no anchor"),
    ("name: t\nops: " + "[" * 100000, 2, "nests over"),
    ("ops:\n- &a0 x\n" + BOMB, 15, "over 20000 entries"),
    ("#" * (2 << 20), 1, "over 1048576 bytes"),
    ("name: t\nops:\n- aten.relu\n- aten.con2d", 4, "the nearest is 'aten.conv2d'"),
    ("name: t\nops: aten.add.tensor", 2, "the nearest is 'aten.add.Tensor'"),
    ("name: t\nops: conv2d", 2, "the nearest is 'aten.conv2d'"),
    ("name: t\nops: atan.relu", 2, "the nearest is 'aten.relu'"),
    ("name: t\nops: aten.convv*", 2, "there is no op"),
    ("name: t\nops: tosa.conv2", 2, "the nearest is 'tosa.conv2d'"),
    ("name: t\nops: aten.relu, aten.add", 2, "not one op"),
    ("name: t\nops:\n- op: aten.relu\n  fuse: aten.abs", 4, "the nearest is 'fuses'"),
    ("name: t\nops:\n- op: aten.relu\n  fuses: aten.abss", 4, "is 'aten.abs'"),
    ("name: t\nops:\n- op: aten.relu\n- require: self.rank < 4", 4, "names no 'op'"),
    ("name: t\nops:\n- {op: tosa.conv2d, require: strides < 2}", 3, "is 'stride'"),
    (conv("wieght.rank == 4"), 4, "no argument 'wieght'; the nearest is 'weight'"),
    (conv("transposed == false"), 4, "aten.conv2d has no argument 'transposed'"),
    (conv("weight.shap[2] < 4"), 4, "the nearest is 'shape'"),
    (conv("groups = 1"), 4, "expected an operator"),
    (conv("groups <"), 4, "at its end"),
    (conv("stride in [1 2]"), 4, "expected ',' or ']'"),
    (conv("groups < 3x"), 4, "expected a number at '3x'"),
    (conv("weight.rank"), 4, "not true or false"),
    (conv("groups == 1 or 2"), 4, "'2' is not true or false"),
    (conv("1 < 2"), 4, "names nothing"),
    (conv("(" * 400), 4, "over 300 characters"),
    (conv("[stride in [1, 2]]"), 4, "needs quotes"),
    (conv("!groups"), 4, "write 'not'"),
    (conv("{groups: 1}"), 4, "expected a condition"),
]
for text, line, message in CASES:
    done = run(text)
    first = done.stderr.splitlines()[0] if done.stderr else ""
    assert done.returncode == 1 and done.stderr.count("error:") == 1, (text[:99], first)
    assert first.startswith(f"{path}:{line}:") and message in first, (text[:99], first)

done = run("name: t\nops: [tosa.abs, mylib.fancy]")
assert done.returncode == 0 and "warning: 'mylib.fancy' is not in" in done.stderr
done = run("name: t\nops: [torch.ops.aten.relu, aten::add, aten.view_copy, tosa.*]")
assert done.returncode == 0 and not done.stderr, done.stderr
assert "ops= cannot too" in run("name: t\nops: tosa.abs", "ops=tosa.add").stderr
assert "memory is 'much'" in run("name: t\nops: tosa.abs", "memory=much").stderr
done = opt("--custom-partition=target-file=/no/file", text=MODULE, check=False)
assert done.returncode == 1 and "cannot read the target file" in done.stderr
