"""ExecuTorch's Arm flow up to TOSA: peer_tosa.py FILE.pt2 SPEC FOLDER

Prints the seconds of each step, less Python's start-up, as JSON.
"""

import json
import sys
import time
from pathlib import Path

import torch
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.exir.lowered_backend_module import get_lowered_submodules


def main() -> None:
    path, spec, folder = sys.argv[1:]
    start = time.perf_counter()
    program = torch.export.load(path)
    loaded = time.perf_counter()
    partitioner = TOSAPartitioner(TosaCompileSpec(spec))
    edge = to_edge_transform_and_lower(program, partitioner=[partitioner])
    partitions = get_lowered_submodules(edge.exported_program().graph_module)
    for name, module, _ in partitions:
        Path(folder, name + ".tosa").write_bytes(module.processed_bytes)
    lowering = time.perf_counter() - loaded
    steps = {"load": loaded - start, "work": lowering, "partitions": len(partitions)}
    print(json.dumps(steps))


if __name__ == "__main__":
    main()
