# RUN: rm -rf %t && mkdir %t && %python %s %t
"""What cannot be in a program gets one located error, and the old file stays."""

import sys
from pathlib import Path

from part import opt

out = Path(sys.argv[1], "model.pte")
T = "!torch.vtensor<[2,2],f32>"


def refused(words, body, given=T, gives=T, line=2):
    text = (
        f"func.func @main(%x: {given}) -> {gives} {{\n{body}\nreturn %y : {gives}\n}}"
    )
    out.write_text("old")
    done = opt("-", "-o", out, text=text, check=False)
    assert done.returncode == 1 and done.stderr.count("error:") == 1, done
    assert done.stderr.startswith(f"<stdin>:{line}:") and words in done.stderr, done
    assert out.read_text() == "old" and list(out.parent.iterdir()) == [out]


def refused_input(words, kind):
    kind = f"!torch.vtensor<{kind}>"
    refused(words, f"%y = torch.aten.neg %x : {kind} -> {kind}", kind, kind, line=1)


def call(name, operands="%x", given=T, gives=T):
    return f'%y = torch.operator "torch.{name}"({operands}) : ({given}) -> {gives}'


refused("no kernel for it; try program.run_decompositions()", call("aten.lgamma"))
refused("its operands do not match its schema", call("aten.cos", "%x, %x", f"{T}, {T}"))
refused("must give tensors", call("my.op", gives="!torch.int"), gives="!torch.int")
LIST = "!torch.list<vtensor>"
refused("a program cannot hold a !torch.list", call("my.op", gives=LIST), gives=LIST)
refused(
    "it writes to an argument",
    call("my.op").replace(" :", " {part.functionalized} :"),
)
refused(
    "nothing reads its result, so it seems to write to an argument",
    call("my.op").replace("%y", "%unused") + "\n" + call("aten.cos"),
)
refused(
    "it was imported as if it wrote nothing",
    "%n = torch.constant.int 0\n"
    + call("llama.update_cache", "%x, %x, %n", f"{T}, {T}, !torch.int"),
    line=3,
)
COMPLEX = "!torch.vtensor<[2],complex<f32>>"
refused(
    "does not take complex", call("aten.cos", "%x", COMPLEX, COMPLEX), COMPLEX, COMPLEX
)
PAIRS, WAVES = "!torch.vtensor<[?,2],f32>", "!torch.vtensor<[?],complex<f32>>"
BOUND = """%n = torch.symbolic_int "n" {min_val = 2, max_val = 8} : !torch.int
torch.bind_symbolic_shape %x, [%n], affine_map<()[s0] -> (SIZES)> : """
refused(
    "a complex tensor of dynamic sizes",
    f"{BOUND.replace('SIZES', 's0, 2')}{PAIRS}\n"
    + call("aten.view_as_complex", "%x", PAIRS, WAVES),
    PAIRS,
    WAVES,
    line=4,
)
IMAGE = "!torch.vtensor<[1,1,?,4],f32>"
refused(
    "its kernel cannot give a result of dynamic sizes",
    f"""{BOUND.replace("SIZES", "1, 1, s0, 4")}{IMAGE}
%none = torch.constant.none
%no = torch.constant.bool false
%four = torch.constant.int 4
%sizes = torch.prim.ListConstruct %n, %four : (!torch.int, !torch.int) -> !torch.list<int>
"""
    + call(
        "aten._upsample_bilinear2d_aa.vec",
        "%x, %sizes, %no, %none",
        f"{IMAGE}, !torch.list<int>, !torch.bool, !torch.none",
        IMAGE,
    ),
    IMAGE,
    IMAGE,
    line=8,
)
ANY = "!torch.vtensor<[?],f32>"
refused("torch._check(n <= N)", call("my.op", gives=ANY), gives=ANY)
refused(
    "a weight has no values",
    "%w = torch.vtensor.literal(dense_resource<__elided__> : tensor<2x2xf32>) "
    f": {T} %y = torch.aten.mul.Tensor %x, %w : {T}, {T} -> {T}",
)
refused("is recursive", f"%y = call @main(%x) : ({T}) -> {T}")
refused_input("size 1 of !torch.vtensor<[2,?],f32> has no upper bound", "[2,?],f32")
refused_input("rank or dtype is not one", "*,f32")
refused_input("has rank 17", f"[{','.join('1' * 17)}],f32")
refused_input("allows less than 2^31", "[2147483648],f32")
refused_input("more than 2^40 elements", "[2000000,2000000],f32")
INT = "!torch.int"
refused(
    "pass it in a tensor", f"%y = torch.aten.neg.int %x : {INT} -> {INT}", INT, INT, 1
)
