# REQUIRES: executorch-1.4.1
# RUN: %python-1.4.1 %s %t.pt
# RUN: not part-opt %t.pt 2>&1 | FileCheck %s
# CHECK: this is a TorchScript module
"""A real TorchScript file is named. PyTorch 2.16 can no longer write one."""

import sys

import torch

torch.jit.trace(torch.nn.Linear(2, 2), torch.ones(2)).save(sys.argv[1])
