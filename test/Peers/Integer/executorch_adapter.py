# REQUIRES: ethos-u
# RUN: env PYTHONPATH=%root/tools/executorch-adapter %python %s %models
"""ExecuTorch's Arm backend compiles part-opt's partitions to TOSA that runs right."""

import sys
from pathlib import Path

import numpy as np
import torch
import tosa_reference_model
from executorch.backends.arm.quantizer import (
    TOSAQuantizer,
    get_symmetric_quantization_config,
)
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.exir.delegate import executorch_call_delegate
from part_executorch import PartOptPartitioner
from torch.overrides import TorchFunctionMode
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

MODELS = Path(sys.argv[1])


class ReferenceModel(TorchFunctionMode):
    """Runs each delegate's TOSA on Arm's reference model."""

    calls = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is not executorch_call_delegate:
            return function(*args, **kwargs or {})
        self.calls += 1
        lowered, *inputs = args
        arrays = [x.contiguous().numpy() for x in inputs]
        outputs, status = tosa_reference_model.run(lowered.processed_bytes, arrays)
        assert status == tosa_reference_model.GraphStatus.TOSA_VALID
        return [torch.from_numpy(x) for x in outputs]


@torch.no_grad()
def check(name, spec, partitions):
    program = torch.export.load(MODELS / f"{name}.pt2")
    x = torch.from_numpy(np.load(MODELS / f"{name}.npz")["input_0"])
    if "INT" in spec:
        quantizer = TOSAQuantizer(TosaCompileSpec(spec))
        quantizer.set_global(get_symmetric_quantization_config())
        prepared = prepare_pt2e(program.module(check_guards=False), quantizer)
        prepared(x)
        program = torch.export.export(convert_pt2e(prepared), (x,))
    expected = program.module()(x)
    ours = PartOptPartitioner(
        *TOSAPartitioner(TosaCompileSpec(spec)).delegation_spec,
        f"--arm-partition=tosa-spec={spec}",
        keep=[torch.ops.aten.linear.default],
    )
    edge = to_edge_transform_and_lower(program, partitioner=[ours])
    module = edge.exported_program().module(check_guards=False)
    with ReferenceModel() as mode:
        actual = module(x)
    assert mode.calls == partitions, (name, spec, mode.calls)
    limit = expected.abs().max().item() * (0.03 if "INT" in spec else 1e-4)
    torch.testing.assert_close(actual, expected, rtol=0, atol=limit)


check("cnn", "TOSA-1.0+FP", 1)
check("classifier", "TOSA-1.0+FP", 3)
check("transformer", "TOSA-1.0+FP", 1)
check("cnn", "TOSA-1.0+INT+u55", 1)
