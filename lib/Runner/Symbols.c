#include "Runner/Symbols.h"

#include "Bridge/Bridge.h"
#include "mlir-c/AffineExpr.h"
#include "mlir-c/AffineMap.h"

#include <inttypes.h>

// `scale * symbol + shift`, which is all that an exported Dim can be.
typedef struct Linear {
  intptr_t symbol;
  int64_t scale, shift;
} Linear;

static void takeConstant(MlirAffineExpr *expr, int64_t *out) {
  MlirAffineExpr right = mlirAffineBinaryOpExprGetRHS(*expr);
  if (mlirAffineExprIsAConstant(right)) {
    *out = mlirAffineConstantExprGetValue(right);
    *expr = mlirAffineBinaryOpExprGetLHS(*expr);
  }
}

static bool readLinear(MlirAffineExpr expr, Linear *out) {
  *out = (Linear){.scale = 1};
  if (mlirAffineExprIsAAdd(expr))
    takeConstant(&expr, &out->shift);
  if (mlirAffineExprIsAMul(expr))
    takeConstant(&expr, &out->scale);
  if (!mlirAffineExprIsASymbol(expr) || out->scale < 1)
    return false;
  out->symbol = mlirAffineSymbolExprGetPosition(expr);
  return true;
}

static int64_t bound(MlirOperation symbol, const char *name) {
  return mlirIntegerAttrGetValueInt(partGetAttribute(symbol, name));
}

// Returns null, or the rule that `size` breaks.
static const char *checkSize(PartArena *arena, MlirOperation symbol,
                             Linear form, int64_t size, PartPointerMap *known) {
  // Export assumes that a size is at least two, but any smaller one will do.
  enum { AssumedLeast = 2 };
  MlirStringRef name = partStringValue(partGetAttribute(symbol, "symbol_name"));
  int64_t least = bound(symbol, "min_val"), most = bound(symbol, "max_val");
  int64_t value = 0;
  if (__builtin_sub_overflow(size, form.shift, &value) || value < 0 ||
      value % form.scale)
    return partFormat(arena, "it must be %" PRId64 " * %.*s + %" PRId64,
                      form.scale, PART_SLICE(name), form.shift);
  value /= form.scale;
  if (value > most || (value < least && least > AssumedLeast))
    return partFormat(
        arena, "%.*s must be from %" PRId64 " to %" PRId64 ", not %" PRId64,
        PART_SLICE(name), least, most, value);
  PartMapValue *earlier = partPointerMapAt(arena, known, symbol.ptr);
  if (earlier->index && earlier->index - 1 != (size_t)value)
    return partFormat(arena, "an earlier size made %.*s %zu", PART_SLICE(name),
                      earlier->index - 1);
  earlier->index = (size_t)value + 1;
  return NULL;
}

bool partCheckSymbols(PartTorch *torch, MlirOperation binding,
                      PartPointerMap *known) {
  const PartType *type = partTypeOf(torch, partOperand(binding, 0));
  MlirAttribute sizes = partGetAttribute(binding, "shape_expressions");
  if (!sizes.ptr || !mlirAttributeIsAAffineMap(sizes))
    return true;
  MlirAffineMap map = mlirAffineMapAttrGetValue(sizes);
  for (int dim = 0; dim < type->rank && dim < mlirAffineMapGetNumResults(map);
       ++dim) {
    Linear form;
    if (!readLinear(mlirAffineMapGetResult(map, dim), &form))
      continue;
    MlirOperation symbol =
        partDefiningOp(partOperand(binding, form.symbol + 1));
    const char *rule =
        partOpIs(symbol, "torch.symbolic_int")
            ? checkSize(&torch->arena, symbol, form, type->sizes[dim], known)
            : NULL;
    if (rule)
      return partError(mlirOperationGetLocation(binding),
                       "size %d of %s does not suit the model: %s", dim,
                       partTypeText(&torch->arena, type->type), rule);
  }
  return true;
}
