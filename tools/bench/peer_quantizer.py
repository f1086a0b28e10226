"""Quantizes and lowers a model as ExecuTorch's tutorials do, with per-channel weights.

    peer_quantizer.py MODEL TARGET int8|int16|dynamic OUT.pte

OUT.json gets the CPU seconds that this took after the imports. For an Ethos-U it
also gets Vela's cycles, and no .pte is written.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from compare_ethos_u import cycles_of
from compare_quantizers import read_samples
from executorch.backends.arm.ethosu import EthosUCompileSpec
from executorch.backends.arm.quantizer import arm_quantizer as arm
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xnnpack
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e


def tools_for(target: str, scheme: str) -> tuple[Any, Any]:
    if target == "xnnpack":
        config = xnnpack.get_symmetric_quantization_config(
            is_per_channel=True, is_dynamic=scheme == "dynamic"
        )
        return xnnpack.XNNPACKQuantizer().set_global(config), XnnpackPartitioner()
    spec = EthosUCompileSpec(target)
    quantizer = arm.EthosUQuantizer(spec).set_global(
        arm.get_symmetric_a16w8_quantization_config()
        if scheme == "int16"
        else arm.get_symmetric_quantization_config()
    )
    return quantizer, TOSAPartitioner(TosaCompileSpec(spec.tosa_spec))


def main(model: Path, target: str, scheme: str, out: Path) -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    quantizer, partitioner = tools_for(target, scheme)
    started = time.process_time()
    graph = torch.export.load(model / "model.pt2").module(check_guards=False)
    # XNNPACKQuantizer would make floats of integer positions.
    for node in graph.graph.nodes:
        is_sum = node.target == torch.ops.aten.add.Tensor
        if (
            is_sum
            and type(node.args[1]) is int
            and node.meta["val"].dtype == torch.long
        ):
            node.target = torch.ops.aten.add.Scalar
    graph.recompile()
    prepared = prepare_pt2e(graph, quantizer)
    for sample in read_samples(model / "calibration.npz"):
        inputs = tuple(map(torch.tensor, sample))
        prepared(*inputs)
    edge = to_edge_transform_and_lower(
        torch.export.export(convert_pt2e(prepared), inputs),
        partitioner=[partitioner],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
    )
    lowered = edge.exported_program().graph_module
    blobs = [
        getattr(lowered, node.target).processed_bytes
        for node in lowered.graph.find_nodes(op="get_attr")
    ]
    if target == "xnnpack":
        out.write_bytes(edge.to_executorch().buffer)
    figures = {
        "seconds": round(time.process_time() - started, 2),
        "partitions": len(blobs),
    }
    for index, blob in enumerate(blobs if target != "xnnpack" else []):
        tosa = out.with_name(f"peer_{index}.tosa")
        tosa.write_bytes(blob)
        cycles = cycles_of(tosa, EthosUCompileSpec(target))
        figures["cycles"] = figures.get("cycles", 0) + cycles
    out.with_suffix(".json").write_text(json.dumps(figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], Path(sys.argv[4]))
