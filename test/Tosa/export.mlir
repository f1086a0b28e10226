// RUN: rm -rf %t && mkdir %t
// RUN: part-opt %s --lower-to-tosa --export-partitions=dir=%t/a/b -o /dev/null
// RUN: cd %t && find . -type f | LC_ALL=C sort | FileCheck %s --check-prefix=FILES
// RUN: FileCheck %s --check-prefix=TOSA < %t/a/b/tosa_0.mlir
// RUN: mlir-opt --tosa-validate=strict-op-spec-alignment %t/a/b/tosa_0.mlir
// RUN: part-opt %t/a/b/executor_0.mlir | FileCheck %s --check-prefix=NESTED

// No name leads out of the folder.
// FILES-NOT: {{.}}
// FILES: ./a/b/%2E.%2F..%2Fescape.mlir
// FILES-NEXT: ./a/b/executor_0.mlir
// FILES-NEXT: ./a/b/manifest.json
// FILES-NEXT: ./a/b/tosa_0.mlir
// FILES-NOT: {{.}}

// TOSA: tosa.target_env<specification_version = "1.0", level = "8k", profiles = [pro_fp], extensions = [bf16]>
// TOSA-NEXT: func.func @tosa_0(
// TOSA-NEXT: tosa.exp
// TOSA: loc("node")

// A partition brings what it calls.
// NESTED: func.func @executor_0(
// NESTED: func.func private @tosa_0(

// RUN: not part-opt %s --export-partitions 2>&1 | FileCheck %s --check-prefix=DIR
// DIR: error: --export-partitions needs dir=DIRECTORY
// RUN: not part-opt %s --export-partitions='dir=%t format=onnx' 2>&1 | FileCheck %s --check-prefix=FORMAT
// FORMAT: error: --export-partitions has no format 'onnx'
// RUN: not part-opt %s --export-partitions=dir=%t/a/b/tosa_0.mlir/c 2>&1 | FileCheck %s --check-prefix=CREATE
// CREATE: error: cannot create {{.*}}: Not a directory
// RUN: mkdir -p %t/taken/tosa_0.mlir
// RUN: not part-opt %s --export-partitions=dir=%t/taken 2>&1 | FileCheck %s --check-prefix=WRITE
// WRITE: error: cannot write {{.*}}tosa_0.mlir: Is a directory

!t = !torch.vtensor<[2],f32>

func.func private @tosa_0(%x: !t) -> !t attributes {part.backend = "tosa", part.compile_specs = [["tosa_spec", "TOSA-1.0+FP+bf16+8k"]]} {
  %0 = torch.aten.exp %x : !t -> !t loc("node")
  return %0 : !t
}

func.func private @executor_0(%x: !t) -> !t attributes {part.backend = "executor"} {
  %0 = call @tosa_0(%x) : (!t) -> !t
  return %0 : !t
}

func.func private @"../../escape"() attributes {part.backend = "mps"} {
  return
}

func.func @main(%x: !t) -> !t {
  %0 = call @executor_0(%x) : (!t) -> !t
  return %0 : !t
}
