# RUN: %python %s %t
"""Every form of .npz that NumPy writes is read, and a broken one is refused."""

import random
import sys
import zipfile

from arrays import Array, Runner, npy, save, vector

runner = Runner(sys.argv[1])
path = runner.folder / "given.npz"


def identity(kind):
    kind = f"!torch.vtensor<{kind}>"
    return f"func.func @main(%x: {kind}) -> {kind} {{ return %x : {kind} }}"


for kind, array in {
    "[3],i1": vector("b1", True, False, True),
    "[2],ui8": vector("u1", 0, 255),
    "[2],si64": vector("i8", -(2**63), 2**63 - 1),
    "[2],f16": vector("f2", 65504.0, -(2.0**-24)),
    "[],f64": Array("f8", (), [0.1]),
    "[2,0],f32": Array("f4", (2, 0), []),
}.items():
    assert runner.outputs(identity(kind), [array]) == {"output_0": array}, kind

bits = vector("u2", 0x3F80, 0xC000)
outputs = runner.outputs(identity("[2],bf16"), {"input_0_bf16": bits})
assert outputs == {"output_0_bf16": bits}

module = identity("[2,3],si32")
rows = Array("i4", (2, 3), [1, 2, 3, 4, 5, 6])
columns = npy(rows._replace(items=[1, 4, 2, 5, 3, 6]), ">", is_fortran=True)
save(path, {"input_0": columns}, zipfile.ZIP_DEFLATED)
assert runner.outputs(module, path) == {"output_0": rows}
first = (runner.folder / "out.npz").read_bytes()
runner.outputs(module, [rows])
assert (runner.folder / "out.npz").read_bytes() == first

good = npy(rows)
labels = good.replace(b"<i4", b"<U1")
assert runner.outputs(module, {"input_0": good, "labels": labels}) == {"output_0": rows}
for message, member in {
    "is not in the .npy format": b"text",
    "has a header that is cut short": good[:20],
    "is int32[2,3], but holds 20 bytes": good[:-4],
    "is int32[9223372036854775807,3], but holds": npy(
        rows._replace(shape=(2**63 - 1, 3))
    ),
    "has the unsupported dtype 'c8'": good.replace(b"<i4", b"<c8"),
    "has a malformed header": good.replace(b"(2, 3)", b"(2; 3)"),
}.items():
    runner.refuses(f"error: array 'input_0' {message}", module, {"input_0": member})

whole = save(path, {"input_0": rows}).read_bytes()
for message, contents in {
    "array 'input_0' is damaged": whole.replace(good, good[:-1] + b"\1"),
    "not an .npz file": whole[:-30],
    "save named arrays with numpy.savez": good,
}.items():
    path.write_bytes(contents)
    runner.refuses(message, module, path)
runner.refuses("No such file", module, runner.folder / "absent.npz")
runner.refuses("cannot write", module, [rows], f"--output={runner.folder}/no/out.npz")

random.seed(0)
for _ in range(12):
    member = bytearray(good)
    member[random.randrange(len(good) - 24)] = random.randrange(256)
    done = runner.start(module, {"input_0": bytes(member)})
    assert "= 1 2 3 4 5 6" in done.stdout or done.returncode == 1, (member, done)
