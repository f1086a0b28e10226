# RUN: rm -rf %t && %python %s %t 6
"""Graphs from Arm's generator of TOSA tests, with Arm's reference model as the judge.

usage: arm_generated.py FOLDER TESTS_FOR_EACH_OP

Each is read from its flatbuffer. Under every spec, what is taken validates and can be
written. The file that we write, and our program for the host, give the same results.
"""

import json
import random
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import torch
import tosa_reference_model as reference
from device import Device
from generator import tosa_test_select, tosa_verif_build_tests
from part import opt

FOLDER, COUNT = Path(sys.argv[1]), int(sys.argv[2])
EXTENSIONS = "int16", "int4", "doubleround", "controlflow", "dynamic"
WIDEST = "tosa-spec=TOSA-1.0+INT+FP+int16+int4+cf+doubleround+dynamic"
SPECS = [WIDEST, "tosa-spec=TOSA-1.0+FP+8k", "target=ethos-u55-128", "target=vgf"]
# These came after TOSA 1.0, or have no rule for the host.
LATER = r"(?!.*(adaptive|block|_shape|^dim|row_gather|matmul_t))"
OFF_HOST = "fft2d", "rfft2d"


def generate(kind):
    everything = tosa_test_select.TestList.all

    def some(self, **filters):
        by_op = defaultdict(list)
        for test in everything(self, **filters):
            by_op[test.testOpName].append(test)
        pick = random.Random(0).sample
        return [x for all in by_op.values() for x in pick(all, min(COUNT, len(all)))]

    tosa_test_select.TestList.all = some
    library = Path(reference.__file__).with_name("libtosa_reference_generate_lib.so")
    options = f"""-o {FOLDER / kind} --test-type {kind} --tosa-version 1.0.1 --filter {LATER}
        --tensor-dim-range 2,6 --target-rank {"0 " * (kind == "positive")}2 3 4 5 --no-special-tests --max-conv-padding 1
        --max-conv-dilation 2 --max-conv-stride 2 --max-resize-output-dim 32
        --generate-lib-path {library} --extension"""
    tosa_verif_build_tests.main(options.split() + [f"tosa-ext-{x}" for x in EXTENSIONS])
    tosa_test_select.TestList.all = everything
    return sorted((FOLDER / kind).glob("*/*/test.tosa"))


def run_reference(path, inputs):
    results, status = reference.run(path.read_bytes(), inputs)
    return results if status == reference.GraphStatus.TOSA_VALID else None


def check_same(got, wanted):
    for a, b in zip(got, wanted, strict=True):
        a, b = (np.asarray(x, np.float64).ravel() for x in (a, b))
        is_whole = np.array_equal(b, b.round())
        limit = 0 if is_whole else 2e-3 * abs(b[np.isfinite(b)]).max(initial=0)
        np.testing.assert_allclose(a, b, rtol=0, atol=limit)


def check_specs(path, counts, taken):
    for spec in SPECS:
        folder = FOLDER / "partitions"
        exports = [
            f"--export-partitions=dir={folder} format={x}" for x in ("tosa", "mlir")
        ]
        opt(path, f"--arm-partition={spec}", "--lower-to-tosa", *exports)
        taken |= {file.read_text() for file in folder.glob("*.mlir")}
        counts["taken"] += bool(list(folder.glob("*.mlir")))


def check_results(path, device, counts):
    names = json.loads(path.with_name("desc.json").read_text())["ifm_file"]
    inputs = [np.load(path.with_name(name)) for name in names]
    signature = opt(path, "--mlir-print-debuginfo=false").splitlines()[1]
    # Neither the reference model's binding nor the runtime passes int4 or int48.
    if "i4" in signature or (wanted := run_reference(path, inputs)) is None:
        return
    copy, program = FOLDER / "copy.tosa", FOLDER / "host.pte"
    opt(path, "-o", copy)
    check_same(run_reference(copy, inputs), wanted)
    if path.parts[-3] in OFF_HOST:
        return
    opt(path, "-o", program)
    types = {
        "xi8": torch.int8,
        "xi16": torch.int16,
        "<i8": torch.int8,
        "<i16": torch.int16,
    }
    tensors = [
        torch.from_numpy(x).to(next((t for k, t in types.items() if k in text), None))
        for x, text in zip(
            inputs, signature.split("->")[0].split("%arg")[1:], strict=True
        )
    ]
    with device.load(program) as loaded:
        check_same(loaded.run(*tensors), wanted)
    counts["run on the host"] += 1


def main():
    device, counts, taken = Device(), Counter(), set()
    for kind in "positive", "negative":
        for path in generate(kind):
            counts[kind] += 1
            try:
                done = opt(path, check=False)
                assert done.returncode in (0, kind == "negative"), done.stderr[:300]
                if not done.returncode:
                    check_specs(path, counts, taken)
                if kind == "positive":
                    check_results(path, device, counts)
            except (AssertionError, TypeError) as error:
                print(path.parent.name, " ".join(str(error).split())[:400])
                counts["failed"] += 1
    subprocess.run(
        ["mlir-opt", "--split-input-file", "--tosa-validate=strict-op-spec-alignment"],
        input="\n// -----\n".join(taken),
        stdout=subprocess.DEVNULL,
        text=True,
        check=True,
    )
    print(dict(counts))
    assert not counts["failed"] and counts["run on the host"] > 0.8 * counts["positive"]


main()
