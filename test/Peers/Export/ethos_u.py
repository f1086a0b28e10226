# RUN: rm -rf %t && mkdir %t
# RUN: %python %s %t %models
"""Our Ethos-U blobs are what ExecuTorch packs from the same .tosa files."""

import csv
import json
import math
import struct
import sys
from pathlib import Path

import torch
from eager import Model, save
from executorch.backends.arm.arm_vela import vela_compile
from executorch.backends.arm.ethosu import EthosUCompileSpec
from executorch.exir._serialize._program import deserialize_pte_binary
from part import opt
from random_programs import fq

folder, models = map(Path, sys.argv[1:])


def check(target, count, partition="", options="", **settings):
    opt(
        models / "quantized.pt2",
        f"--arm-partition=target={target} {partition}",
        f"--compile-partitions={options}",
        f"--export-partitions=dir={folder} format=tosa",
        f"-o={folder}/model.pte",
    )
    program = deserialize_pte_binary((folder / "model.pte").read_bytes()).program
    delegates = program.execution_plan[0].delegates
    manifest = json.loads((folder / "manifest.json").read_text())["partitions"]
    assert len(delegates) == count
    spec = EthosUCompileSpec(target, **settings)
    for delegate, entry in zip(delegates, manifest, strict=True):
        assert delegate.id == "EthosUBackend"
        work = folder / f"{target}{count}{len(options)}{entry['function']}"
        work.mkdir()
        tosa = (folder / entry["file"]).read_bytes()
        theirs = vela_compile(tosa, list(spec.compiler_flags), intermediate_path=work)
        ours = program.backend_delegate_data[delegate.processed.index].data
        assert ours == theirs.processed_bytes, target
        [summary] = work.glob("output/*.csv")
        [row] = csv.DictReader(summary.read_text().splitlines())
        assert entry["estimates"]["cycles"] == round(float(row["cycles_total"]))
        assert entry["estimates"]["sram_bytes"] == float(row["sram_memory_used"]) * 1024


for target in "ethos-u55-128", "ethos-u65-512", "ethos-u85-256":
    check(target, 1)
check("ethos-u55-32", 2, partition="op-types-to-skip=aten.flatten.using_ints")
check(
    "ethos-u85-128",
    1,
    options="system-config=Ethos_U85_SYS_DRAM_High memory-mode=Dedicated_Sram "
    "flags=--optimise=Size",
    system_config="Ethos_U85_SYS_DRAM_High",
    memory_mode="Dedicated_Sram",
    extra_flags=["--optimise=Size"],
)

flags = [
    "--arm-partition=target=ethos-u55-128",
    "--compile-partitions=memory-mode=None",
]
done = opt(models / "quantized.pt2", *flags, "-o=/dev/null", check=False)
assert done.returncode == 1 and "Memory_Mode.None" in done.stderr, done.stderr


def blocks_of(blob):
    while blob:
        name, size = struct.unpack_from("<16sI", blob)
        yield name.rstrip(b"\0").decode(), blob[32 : 32 + size]
        blob = blob[32 + -(-size // 16) * 16 :]


def check_against_call(source, target):
    """The runtime copies each argument of the call to its place in the scratch."""
    export = f"--export-partitions=dir={folder} format=blob"
    partition = f"--arm-partition=target={target}"
    opt(source, partition, "--compile-partitions", export, "-o=/dev/null")
    [entry] = json.loads((folder / "manifest.json").read_text())["partitions"]
    blocks = dict(blocks_of((folder / entry["file"]).read_bytes()))
    [scratch] = struct.unpack("<I", blocks["scratch_size"])
    for kind in "inputs", "outputs":
        rows, taken = struct.iter_unpack("<9i", blocks[kind][4:]), set()
        for tensor, (*sizes, width, offset, region) in zip(
            entry[kind], rows, strict=True
        ):
            assert (math.prod(sizes), width) == (math.prod(tensor["shape"]), 1)
            place = range(offset, offset + math.prod(sizes))
            assert region == 1 and 0 <= place.start < place.stop <= scratch
            assert taken.isdisjoint(place)
            taken.update(place)
    return len(entry["inputs"])


def with_idle_inputs(first, x, second, y):
    """Vela drops the inputs that only give their shapes."""
    first, x, second, y = (fq(z, 0.05) for z in (first, x, second, y))
    zeros, ones = fq(torch.zeros_like(first), 0.05), fq(torch.ones_like(second), 0.05)
    return fq(fq(x + zeros, 0.05) * fq(y + ones, 0.05), 0.05)


inputs = tuple(torch.randn(1, 4, 6, n) for n in (6, 6, 1, 1))
source = save(Model(with_idle_inputs), inputs, folder / "idle.pt2")
assert check_against_call(source, "ethos-u85-256") == 4
assert check_against_call(models / "quantized.pt2", "ethos-u55-128") == 1
