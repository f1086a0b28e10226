# RUN: %python %s %t %models
"""TOSA that no partition takes runs on the host, with its variables as state."""

import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from device import Device
from forms import save_form
from part import opt

FOLDER, MODELS, DEVICE = Path(sys.argv[1]), Path(sys.argv[2]), Device()
FOLDER.mkdir(parents=True, exist_ok=True)
PROGRAM = FOLDER / "model.pte"
warnings.simplefilter("ignore")

COUNTER = """
tosa.variable @total = dense<[1, 2]> : tensor<2xi32>
tosa.variable @last : tensor<2xi32>
func.func @main(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %old = tosa.variable_read @total : tensor<2xi32>
  %new = tosa.add %old, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  tosa.variable_write @total, %new : tensor<2xi32>
  %before = tosa.variable_read @last : tensor<2xi32>
  tosa.variable_write @last, %x : tensor<2xi32>
  %read = tosa.variable_read @total : tensor<2xi32>
  return %read, %before : tensor<2xi32>, tensor<2xi32>
}"""
opt("-o", PROGRAM, text=COUNTER)
with DEVICE.load(PROGRAM) as program:
    for x, wanted in ([10, 20], [[11, 22], [0, 0]]), ([3, 4], [[14, 26], [10, 20]]):
        got = program.run(torch.tensor(x, dtype=torch.int32))
        assert [y.tolist() for y in got] == wanted, got

# A sum in int48, with a bias that no int32 holds, then divided by 2^20.
WIDE = """
func.func @main(%x: tensor<1x1x1x2xi16>) -> tensor<1x1x1x1xi32> {
  %w = "tosa.const"() {values = dense<[[[[100, -7]]]]> : tensor<1x1x1x2xi8>} : () -> tensor<1x1x1x2xi8>
  %b = "tosa.const"() {values = dense<-34359738368> : tensor<1xi48>} : () -> tensor<1xi48>
  %z8 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %z16 = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %z32 = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %z48 = "tosa.const"() {values = dense<0> : tensor<1xi48>} : () -> tensor<1xi48>
  %m = "tosa.const"() {values = dense<16384> : tensor<1xi16>} : () -> tensor<1xi16>
  %s = "tosa.const"() {values = dense<34> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %w, %b, %z16, %z8 {acc_type = i48, dilation = array<i64: 1, 1>,
    pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x2xi16>,
    tensor<1x1x1x2xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x1x1x1xi48>
  %1 = tosa.rescale %0, %m, %s, %z48, %z32 {input_unsigned = false, output_unsigned = false,
    per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = false} : (tensor<1x1x1x1xi48>,
    tensor<1xi16>, tensor<1xi8>, tensor<1xi48>, tensor<1xi32>) -> tensor<1x1x1x1xi32>
  return %1 : tensor<1x1x1x1xi32>
}"""
opt("-o", PROGRAM, text=WIDE)
with DEVICE.load(PROGRAM) as program:
    (got,) = program.run(torch.tensor([[[[30000, 1000]]]], dtype=torch.int16))
    assert got.item() == round((30000 * 100 - 7000 - 2**35) / 2**20)

for name in "cnn", "transformer":
    path = save_form(MODELS / f"{name}.pt2", "tosa", FOLDER)
    arrays = np.load(MODELS / f"{name}.npz")
    opt(path, "--arm-partition=target=vgf", "-o", FOLDER / "model.mlir")
    text = (FOLDER / "model.mlir").read_text()
    assert "call @tosa_0" in text and "f64" not in text
    answers = MODELS / f"{name}.npz"
    command = [
        "part-run",
        FOLDER / "model.mlir",
        f"--input={answers}",
        f"--expect={answers}",
    ]
    subprocess.run(command, check=True)
    opt(path, "-o", PROGRAM)
    with DEVICE.load(PROGRAM) as program:
        inputs = [torch.from_numpy(arrays[k]) for k in arrays if k.startswith("input_")]
        got = program.run(*inputs)[0]
    np.testing.assert_allclose(got, arrays["output_0"], atol=1e-4)
