#include "Runner/Symbols.h"

#include "Bridge/Bridge.h"
#include "Torch/Semantics/Symbols.h"

#include <inttypes.h>

// Returns null, or the rule that `size` breaks.
static const char *checkSize(PartArena *arena, PartSymbolicSize form,
                             int64_t size, PartPointerMap *known) {
  MlirStringRef name = partSymbolNameOf(form.symbol);
  PartRange range = partSymbolRange(form.symbol);
  int64_t value = 0;
  if (__builtin_sub_overflow(size, form.shift, &value) || value < 0 ||
      value % form.scale)
    return partFormat(arena, "it must be %" PRId64 " * %.*s + %" PRId64,
                      form.scale, PART_SLICE(name), form.shift);
  value /= form.scale;
  if (value > range.most || value < range.least)
    return partFormat(
        arena, "%.*s must be from %" PRId64 " to %" PRId64 ", not %" PRId64,
        PART_SLICE(name), range.stated, range.most, value);
  PartMapValue *earlier = partPointerMapAt(arena, known, form.symbol.ptr);
  if (earlier->index && earlier->index - 1 != (size_t)value)
    return partFormat(arena, "an earlier size made %.*s %zu", PART_SLICE(name),
                      earlier->index - 1);
  earlier->index = (size_t)value + 1;
  return NULL;
}

bool partCheckSymbols(PartTorch *torch, MlirOperation binding,
                      PartPointerMap *known) {
  const PartType *type = partTypeOf(torch, partOperand(binding, 0));
  for (int dim = 0; dim < type->rank; ++dim) {
    PartSymbolicSize form;
    const char *rule =
        partReadBoundSize(binding, dim, &form) && form.symbol.ptr
            ? checkSize(&torch->arena, form, type->sizes[dim], known)
            : NULL;
    if (rule)
      return partError(mlirOperationGetLocation(binding),
                       "size %d of %s does not suit the model: %s", dim,
                       partTypeText(&torch->arena, type->type), rule);
  }
  return true;
}
