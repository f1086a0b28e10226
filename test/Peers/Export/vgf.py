# REQUIRES: executorch-1.4.1, vulkan
# RUN: rm -rf %t && mkdir %t
# RUN: %python-1.4.1 %s %t %models %vulkan
"""VGF programs run on Arm's emulation layer, over a Vulkan in software.

Only ExecuTorch 1.4.1's wheel has the delegate.
"""

import os
import sys
import sysconfig
from pathlib import Path

from part import opt

folder, models, vulkan = map(Path, sys.argv[1:])
if "VK_INSTANCE_LAYERS" not in os.environ:
    layer = Path(sysconfig.get_path("purelib"), "emulation_layer/deploy")
    [driver] = vulkan.glob("share/vulkan/icd.d/*.json")
    settings = {
        "VK_DRIVER_FILES": str(driver),
        "VK_LAYER_PATH": f"{layer}/share/vulkan/explicit_layer.d",
        "VK_INSTANCE_LAYERS": "VK_LAYER_ML_Graph_Emulation:VK_LAYER_ML_Tensor_Emulation",
        "LD_LIBRARY_PATH": f"{layer}/lib:{vulkan}/lib",
    }
    os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | settings)

import runtime  # noqa: E402  (the loader reads its path when the process starts)

converter = Path(sys.executable).with_name("model-converter")
# The quantized model's output has steps of 0.0039.
for model, atol in ("quantized", 0.004), ("cnn", 0), ("classifier", 0):
    path = folder / f"{model}.pte"
    opt(
        models / f"{model}.pt2",
        "--arm-partition=target=vgf",
        f"--compile-partitions=model-converter={converter}",
        f"-o={path}",
    )
    assert b"VgfBackend" in path.read_bytes()
    runtime.check(path, runtime.load_arrays(models / f"{model}.npz"), atol=atol)
