// Partitions that --arm-partition would not have formed.
// RUN: part-opt %s --lower-to-tosa --split-input-file --verify-diagnostics

// expected-error @+1 {{bad TOSA spec 'TOSA-2'}}
func.func @spec(%x: !torch.vtensor<[1],f32>) attributes {part.backend = "tosa", part.compile_specs = [["tosa_spec", "TOSA-2"]]} {
  return
}

// -----
// expected-error @+1 {{!torch.vtensor<[1],si64> cannot cross the boundary of a partition for TOSA-1.0+INT+FP}}
func.func @int64_argument(%x: !torch.vtensor<[1],si64>) attributes {part.backend = "tosa"} {
  return
}

// -----
func.func @scalar_result() -> !torch.int attributes {part.backend = "tosa"} {
  %0 = torch.constant.int 0
  // expected-error @+1 {{!torch.int cannot cross the boundary}}
  return %0 : !torch.int
}

// -----
!t = !torch.vtensor<[1],f32>
func.func @no_row(%x: !t) -> !t attributes {part.backend = "tosa"} {
  // expected-error @+1 {{cannot lower aten.lgamma.default: aten.lgamma.default has no lowering to TOSA}}
  %0 = torch.operator "torch.aten.lgamma"(%x) : (!t) -> !t
  return %0 : !t
}

// -----
func.func @other_dialect(%x: tensor<1xf32>) -> tensor<1xf32> attributes {part.backend = "tosa"} {
  // expected-error @+1 {{cannot lower arith.negf: it is not a TOSA op}}
  %0 = arith.negf %x : tensor<1xf32>
  return %0 : tensor<1xf32>
}

// -----
!t = !torch.vtensor<[1],f32>
func.func private @declared(!t) -> !t
func.func @no_body(%x: !t) -> !t attributes {part.backend = "tosa"} {
  // expected-error @+1 {{@declared has no body}}
  %0 = call @declared(%x) : (!t) -> !t
  return %0 : !t
}

// -----
!t = !torch.vtensor<[1],f32>
func.func @recursive(%x: !t) -> !t attributes {part.backend = "tosa"} {
  // expected-error @+1 {{calls and regions nest deeper than 300, or without end}}
  %0 = call @recursive(%x) : (!t) -> !t
  return %0 : !t
}

// -----
// expected-error @+1 {{a body must be exactly one block}}
func.func @blocks() attributes {part.backend = "tosa"} {
  cf.br ^next
^next:
  return
}

// -----
!t = !torch.vtensor<[1],si32>
func.func @int64_arithmetic(%x: !t) attributes {part.backend = "tosa"} {
  %none = torch.constant.none
  // expected-error @+1 {{result 0 is int64, which TOSA-1.0+INT+FP lacks}}
  %0 = torch.aten.sum %x, %none : !t, !torch.none -> !torch.vtensor<[],si64>
  return
}

// -----
!t = !torch.vtensor<[2],f32>
func.func @indices(%x: !t) -> !torch.vtensor<[],si64> attributes {part.backend = "tosa"} {
  %0 = torch.constant.int 0
  %false = torch.constant.bool false
  // expected-error @+1 {{the indices are used, and TOSA-1.0+INT+FP lacks int64}}
  %1:2 = torch.aten.max.dim %x, %0, %false : !t, !torch.int, !torch.bool -> !torch.vtensor<[],f32>, !torch.vtensor<[],si64>
  return %1#1 : !torch.vtensor<[],si64>
}

// -----
!t = !torch.vtensor<[2],f32>
func.func @random(%x: !t) -> !t attributes {part.backend = "tosa"} {
  %p = torch.constant.float 0.5
  %true = torch.constant.bool true
  // expected-error @+1 {{`train` is true, so it is random}}
  %0 = torch.aten.dropout %x, %p, %true : !t, !torch.float, !torch.bool -> !t
  return %0 : !t
}

// -----
!t = !torch.vtensor<[2,2],f32>
func.func @strides_of_a_view(%x: !t) -> !torch.vtensor<[1],f32> attributes {part.backend = "tosa"} {
  %none = torch.constant.none
  %1 = torch.constant.int 1
  %ones = torch.prim.ListConstruct %1 : (!torch.int) -> !torch.list<int>
  %t = torch.aten.t %x : !t -> !t
  // expected-error @+1 {{the input is a view, and must be contiguous from offset 0}}
  %0 = torch.aten.as_strided %t, %ones, %ones, %none : !t, !torch.list<int>, !torch.list<int>, !torch.none -> !torch.vtensor<[1],f32>
  return %0 : !torch.vtensor<[1],f32>
}

// -----
!t = !torch.vtensor<[2],f32>
func.func @short_resource() -> !t attributes {part.backend = "tosa"} {
  %w = torch.vtensor.literal(dense_resource<short> : tensor<2xf32>) : !t
  // expected-error @+1 {{a constant needs 8 bytes, and its resource has 4}}
  %0 = torch.aten.relu %w : !t -> !t
  return %0 : !t
}
{-# dialect_resources: {builtin: {short: "0x040000000000803F"}} #-}
