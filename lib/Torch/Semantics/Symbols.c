#include "Torch/Semantics/Symbols.h"

#include "Torch/Dialect/Effects.h"
#include "Torch/Ops/Call.h"
#include "mlir-c/AffineExpr.h"
#include "mlir-c/AffineMap.h"

MlirStringRef partSymbolNameOf(MlirOperation symbol) {
  return partStringValue(partGetAttribute(symbol, "symbol_name"));
}

PartRange partSymbolRange(MlirOperation symbol) {
  // Export assumes that a size is at least two, but any smaller one will do.
  enum { AssumedLeast = 2 };
  int64_t least =
      mlirIntegerAttrGetValueInt(partGetAttribute(symbol, "min_val"));
  return (PartRange){
      least > AssumedLeast ? least : 0,
      mlirIntegerAttrGetValueInt(partGetAttribute(symbol, "max_val")), least};
}

static bool isAsserted(PartTorch *torch, MlirOperation test) {
  PART_FOR_USES (use, partResult(test, 0))
    if (partIsAssertion(torch, mlirOpOperandGetOwner(use)))
      return true;
  return false;
}

PartRange partAssertedRange(PartTorch *torch, MlirValue value) {
  PartRange range = {.least = INT64_MIN, .most = INT64_MAX};
  PART_FOR_USES (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    bool isLeft = mlirOpOperandGetOperandNumber(use) == 0;
    PartRange said = range;
    int64_t other = 0;
    if (partIsAssertion(torch, user)) {
      partConstantInt(partOperand(user, 1), &said.least);
      partConstantInt(partOperand(user, 2), &said.most);
    } else if (partOpIsOneOf(
                   torch, user,
                   "aten.lt.int aten.le.int aten.gt.int aten.ge.int") &&
               partConstantInt(partOperand(user, isLeft), &other) &&
               isAsserted(torch, user)) {
      bool isLess = partOpIsOneOf(torch, user, "aten.lt.int aten.le.int");
      *(isLess == isLeft ? &said.most : &said.least) = other;
    }
    range.least = said.least > range.least ? said.least : range.least;
    range.most = said.most < range.most ? said.most : range.most;
  }
  range.least = range.least == INT64_MIN ? 0 : range.least;
  return range;
}

static void takeConstant(MlirAffineExpr *expr, int64_t *out) {
  MlirAffineExpr right = mlirAffineBinaryOpExprGetRHS(*expr);
  if (mlirAffineExprIsAConstant(right)) {
    *out = mlirAffineConstantExprGetValue(right);
    *expr = mlirAffineBinaryOpExprGetLHS(*expr);
  }
}

static MlirAffineMap mapOf(MlirOperation binding) {
  MlirAttribute sizes = partGetAttribute(binding, "shape_expressions");
  return sizes.ptr && mlirAttributeIsAAffineMap(sizes)
             ? mlirAffineMapAttrGetValue(sizes)
             : (MlirAffineMap){0};
}

bool partReadBoundSize(MlirOperation binding, int dim, PartSymbolicSize *out) {
  MlirAffineMap map = mapOf(binding);
  if (!map.ptr || dim >= mlirAffineMapGetNumResults(map))
    return false;
  MlirAffineExpr expr = mlirAffineMapGetResult(map, dim);
  *out = (PartSymbolicSize){.scale = 1};
  if (mlirAffineExprIsAConstant(expr)) {
    out->shift = mlirAffineConstantExprGetValue(expr);
    return true;
  }
  if (mlirAffineExprIsAAdd(expr))
    takeConstant(&expr, &out->shift);
  if (mlirAffineExprIsAMul(expr))
    takeConstant(&expr, &out->scale);
  if (mlirAffineExprIsASymbol(expr))
    out->symbol = partDefiningOp(
        partOperand(binding, mlirAffineSymbolExprGetPosition(expr) + 1));
  return partOpIs(out->symbol, "torch.symbolic_int") && out->scale >= 1;
}

bool partBoundShape(MlirOperation binding,
                    int64_t (*valueOf)(MlirOperation symbol, void *userData),
                    void *userData, PartInts *out) {
  MlirAffineMap map = mapOf(binding);
  out->count = 0;
  while (map.ptr && out->count < mlirAffineMapGetNumResults(map)) {
    PartSymbolicSize form;
    int64_t size = 0;
    if (!partReadBoundSize(binding, out->count, &form) ||
        (form.symbol.ptr &&
         __builtin_mul_overflow(valueOf(form.symbol, userData), form.scale,
                                &size)) ||
        __builtin_add_overflow(size, form.shift, &size) || size < 0 ||
        !partIntsPush(out, size))
      return false;
  }
  return map.ptr;
}

bool partIsSizeForSlice(PartTorch *torch, MlirOperation op) {
  enum { End = 3 };
  if (!partOpIsOneOf(torch, op, "aten.sym_size.int"))
    return false;
  MlirOpOperand use = mlirValueGetFirstUse(partResult(op, 0));
  return !use.ptr || (!mlirOpOperandGetNextUse(use).ptr &&
                      mlirOpOperandGetOperandNumber(use) == End &&
                      partOpIsOneOf(torch, mlirOpOperandGetOwner(use),
                                    "aten.slice.Tensor"));
}

int64_t partLargestSize(PartTorch *torch, MlirOperation op) {
  enum { MostUses = 1024 };
  MlirValue tensor = partOperand(op, 0);
  int dim = 0, count = 0;
  if (!partArgumentDim(torch, op, "dim", partTypeOf(torch, tensor)->rank, &dim))
    return INT64_MAX;
  // A cast has the sizes of its operand, and may lack a binding of its own.
  if (partOpIsOneOf(torch, partDefiningOp(tensor), "aten._to_copy.default"))
    tensor = partOperand(partDefiningOp(tensor), 0);
  PART_FOR_USES (use, tensor) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    PartSymbolicSize size;
    int64_t most = 0;
    if (++count > MostUses)
      break;
    if (partOpIs(user, "torch.bind_symbolic_shape") &&
        partReadBoundSize(user, dim, &size) && size.symbol.ptr &&
        size.scale > 0 &&
        !__builtin_mul_overflow(partSymbolRange(size.symbol).most, size.scale,
                                &most) &&
        !__builtin_add_overflow(most, size.shift, &most))
      return most;
  }
  return INT64_MAX;
}
