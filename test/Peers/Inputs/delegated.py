"""Checks that some forms give PyTorch's numbers, and what they leave on the host."""

import torch
from device import HOST
from device_checks import FOLDER, XNNPACK, device_of, write
from eager import Model
from part import report
from torch import nn
from torch.utils._pytree import tree_leaves


def dynamic(*dims, most=40):
    """The options of an export whose one input has these dynamic sizes."""
    size = torch.export.Dim.DYNAMIC(max=most)
    return {"dynamic_shapes": ((dict.fromkeys(dims, size),),)}


def same(
    forms,
    *inputs,
    calls=(),
    host="",
    cpus=(HOST,),
    flags=(XNNPACK,),
    rtol=1e-5,
    atol=1e-5,
    **options,
):
    """`host` names the ops that XNNPACK may leave. Returns the report of the program."""
    layers = nn.ModuleList(x for x in forms if isinstance(x, nn.Module)).eval()
    others = [x for x in forms if not isinstance(x, nn.Module)]
    model = Model(lambda m, *xs: [f(*xs) for f in (*m.layers, *others)], layers=layers)
    path = write(model, inputs, *flags, **options)
    found = report(FOLDER / "model.pt2", *flags, "--compile-partitions")
    left = {x["op"].split(".")[1] for x in found["host"]}
    assert not flags or left <= set(host.split()), left
    for cpu in cpus:
        with device_of(cpu).load(path) as program, torch.no_grad():
            for call in inputs, *calls:
                torch.testing.assert_close(
                    program.run(*call),
                    tree_leaves(model(*call)),
                    rtol=rtol,
                    atol=atol,
                    equal_nan=True,
                    msg=lambda text, cpu=cpu: f"{cpu}: {text}",
                )
    return found["program"]
