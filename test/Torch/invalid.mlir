// RUN: part-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{a size must be ? or a number that is not negative}}
func.func private @negative_size(!torch.vtensor<[-1],f32>)

// -----

// expected-error @below {{expected a dtype such as f32}}
func.func private @wrong_dtype(!torch.vtensor<[1],float32>)

// -----

// expected-error @below {{the torch dialect has no type of this name}}
func.func private @wrong_type(!torch.integer)

// -----

func.func @too_few_types(%x: !torch.vtensor) {
  // expected-error @below {{has 2 operands but 1 operand types}}
  %y = torch.aten.mm %x, %x : !torch.vtensor -> !torch.vtensor
  return
}

// -----

func.func @literal_of_another_shape() {
  // expected-error @below {{holds a tensor of another shape or dtype}}
  %y = torch.vtensor.literal(dense<1.0> : tensor<2xf32>) : !torch.vtensor<[3],f32>
  return
}

// -----

func.func @constant_of_another_type() {
  // expected-error @below {{has a value or a result of the wrong type}}
  %y = "torch.constant.int"() <{value = 1.0}> : () -> !torch.int
  return
}

// -----

func.func @branch_yields_too_little(%test: !torch.bool) {
  // expected-error @below {{needs two branches that each yield its result types}}
  %y = torch.prim.If %test -> (!torch.bool) {
    torch.prim.If.yield %test : !torch.bool
  } else {
    torch.prim.If.yield
  }
  return
}

// -----

func.func @loop_without_a_counter(%n: !torch.int, %test: !torch.bool) {
  // expected-error @below {{needs a body that takes a counter}}
  torch.prim.Loop %n, %test, init() {
    torch.prim.Loop.condition %test, iter()
  } : (!torch.int, !torch.bool) -> ()
  return
}

// -----

func.func @stray_yield() {
  // expected-error @below {{must end a region of 'torch.prim.If'}}
  torch.prim.If.yield
}

// -----

// expected-error @below {{belongs to a TorchScript object}}
torch.class_type @net {}

// -----

func.func @object_op_in_generic_form() {
  // expected-error @below {{belongs to a TorchScript object}}
  %y = "torch.global_slot.get"() {slot = @weight} : () -> !torch.tensor
  return
}
