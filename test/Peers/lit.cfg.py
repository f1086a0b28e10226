"""Checks against PyTorch and other peers, on top of the main suite's settings."""

import os
import re
from pathlib import Path

if not config.part_peer_python:
    lit_config.fatal("the peers are not installed; run tools/scripts/test-peers")

config.name = "part-peers"
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.part_build, "test", "Peers")
config.substitutions.insert(0, ("%python", config.part_peer_python))
# tools/scripts/install-peers puts the older ExecuTorch beside the current one.
older = Path(f"{Path(config.part_peer_python).parents[1]}-1.4.1/bin/python")
if older.exists():
    config.available_features.add("executorch-1.4.1")
    config.substitutions.insert(0, ("%python-1.4.1", str(older)))
vulkan = Path(f"{Path(config.part_peer_python).parents[1]}-vulkan")
if vulkan.exists():
    config.available_features.add("vulkan")
    config.substitutions.append(("%vulkan", str(vulkan)))
if Path(f"{Path(config.part_peer_python).parents[1]}-qemu").exists():
    config.available_features.add("sme")
if "repin" in lit_config.params:
    config.environment["PART_REPIN"] = "1"
for variable, folder in [
    ("PATH", os.path.dirname(config.part_peer_python)),
    ("PYTHONPATH", os.path.join(config.test_source_root, "Inputs")),
]:
    config.environment[variable] = folder + os.pathsep + config.environment[variable]
config.environment["OMP_NUM_THREADS"] = "1"
# One test downloads pretrained models.
for variable, value in os.environ.items():
    if re.fullmatch(r"HF_.*|SSL_CERT_.*|.*_CA_BUNDLE|(?i:.*_proxy)", variable):
        config.environment[variable] = value
# Compiling PyTorch's sources takes longer than many a test, so it is done once.
del config.environment["PYTHONDONTWRITEBYTECODE"]
config.environment["PYTHONPYCACHEPREFIX"] = os.path.join(config.part_build, "pycache")
