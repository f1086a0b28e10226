"""ExecuTorch's own way to a program: peer_executorch.py TARGET FILE.pt2 FILE.pte ...

TARGET is host, xnnpack or u55. For each pair of files it prints a line of JSON, with
the seconds from the loaded model to the bytes and what they hold, or with a failure.
"""

import contextlib
import json
import logging
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import executorch.kernels.quantized  # noqa: F401  (out variants of q and dq)
import torch
import torchao.quantization  # noqa: F401  (its tensors are in some archives)
from executorch import exir


def partitioners(target: str) -> list[Any]:
    if target == "u55":
        from executorch.backends.arm import ethosu

        return [ethosu.EthosUPartitioner(ethosu.EthosUCompileSpec("ethos-u55-128"))]
    if target == "xnnpack":
        from executorch.backends.xnnpack import XnnpackPartitioner

        return [XnnpackPartitioner()]
    return []


def lower(target: str, source: str, destination: str) -> dict[str, Any]:
    chosen = partitioners(target)
    config = exir.EdgeCompileConfig(_check_ir_validity=False)
    try:
        program, start = torch.export.load(source), time.perf_counter()
        with torch.no_grad():  # or it cannot write to a buffer
            edge = exir.to_edge_transform_and_lower(
                program, partitioner=chosen, compile_config=config
            )
            result = edge.to_executorch()
            data = result.buffer
    except Exception as error:  # it has no class of its own
        return {"failure": f"{type(error).__name__}: {error}"[:200]}
    seconds = time.perf_counter() - start
    Path(destination).write_bytes(data)
    plan = result.executorch_program.execution_plan[0]
    kinds = [type(step.instr_args).__name__ for step in plan.chains[0].instructions]
    return {
        "work": seconds,
        "arena_bytes": sum(plan.non_const_buffer_sizes[1:]),
        "kernel_calls": kinds.count("KernelCall"),
        "delegate_calls": kinds.count("DelegateCall"),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for pair in zip(sys.argv[2::2], sys.argv[3::2], strict=True):
        with contextlib.redirect_stdout(sys.stderr):
            figures = lower(sys.argv[1], *pair)
        print(json.dumps(figures), flush=True)
