// A target file, read and then used on a small quantized graph.
#include "Harness.h"

#include "Backends/Declared/Target.h"
#include "Transforms/Sizes/Bounds.h"

static const char Graph[] =
    "!f = !torch.vtensor<[1,2,4,4],f32>\n"
    "!q = !torch.vtensor<[1,2,4,4],si8>\n"
    "func.func @main(%x: !q, %n: !torch.int) -> (!q, "
    "!torch.vtensor<[?,2],f32>) {\n"
    "%none = torch.constant.none\n"
    "%i = torch.constant.int 1\n"
    "%l = torch.prim.ListConstruct %i, %n : (!torch.int, !torch.int) -> "
    "!torch.list<int>\n"
    "%a = torch.operator "
    "\"torch.quantized_decomposed.dequantize_per_tensor\"(%x) : (!q) -> !f\n"
    "%b = torch.aten.conv2d %a, %a, %none, %l, %l, %l, %i : !f, !f, "
    "!torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, "
    "!torch.int -> !f\n"
    "%c = torch.aten.relu %b : !f -> !f\n"
    "%d = torch.operator "
    "\"torch.quantized_decomposed.quantize_per_tensor\"(%c) : (!f) -> !q\n"
    "%t = torch.prim.ListConstruct %d, %x : (!q, !q) -> !torch.list<vtensor>\n"
    "%e = torch.aten.cat %t, %i : !torch.list<vtensor>, !torch.int -> "
    "!torch.vtensor<[?,2],f32>\n"
    "return %d, %e : !q, !torch.vtensor<[?,2],f32>\n}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  MlirModule module = mlirModuleCreateParse(fuzzContext(), partRef(Graph));
  FUZZ_REQUIRE(module.ptr);
  MlirOperation op = mlirModuleGetOperation(module);
  PartTorch torch = partTorchCreate(op);
  PartDeclared target = {.torch = &torch};
  bool isRead = partReadTargetFile(
      &target, fuzzFile(mlirStringRefCreate((const char *)data, size)), op);
  FUZZ_REQUIRE(fuzzErrors() == !isRead);
  if (isRead) {
    PartJob job = partDeclaredJob(&target);
    job.compileSpecs = mlirArrayAttrGet(torch.context, 0, NULL);
    job.findBounds = partFindBounds;
    PartJobResult result;
    FUZZ_REQUIRE(partRunJob(&torch, op, &job, &result));
    FUZZ_REQUIRE(mlirOperationVerify(op));
  }
  partTorchDestroy(&torch);
  mlirModuleDestroy(module);
  return 0;
}
