// The op table says what each ATen op is, beyond what its schema says. This is
// also where every other table of ops is searched.
#ifndef PART_TORCH_OPS_TABLE_H
#define PART_TORCH_OPS_TABLE_H

#include "Torch/Dialect/Torch.h"

// A table is an array of rows that ends with a zeroed one. Each row starts with
// a `const char *` that lists its ops, with spaces between them. A name may
// leave out `aten.` and `.default`, and in it `*` stands for any text.
//
// Returns the first row that names `op` in the null-terminated list `tables`,
// or null if none does. The answer is cached for each kind of op.
const void *partFindRow(PartTorch *torch, MlirOperation op,
                        const void *const *tables, size_t rowSize);
const void *partRowOfKey(const char *key, const void *const *tables,
                         size_t rowSize); // the same, with no cache
// Gives `visit` the list of ops of each row.
void partListRows(const void *const *tables, size_t rowSize,
                  void (*visit)(const char *ops));
// Returns `key` without `aten.` and `.default`.
MlirStringRef partShortName(const char *key);
const char *partFullName(PartArena *arena, MlirStringRef name); // the reverse

typedef enum PartTrait {
  // It gives only elements of its first operand, unless it casts or trains.
  PartTraitRearranges = 1 << 0,
  PartTraitPermutes = 1 << 1, // it only reorders dimensions
  // It gives its operand's elements, in their order.
  PartTraitKeepsElements = 1 << 2,
  PartTraitKeepsIfSameType = 1 << 3, // it does so if the type does not change
  PartTraitNoArithmetic = 1 << 4,    // a Core ATen op that only copies or fills
  PartTraitFromNumbers = 1 << 5,     // it makes a tensor out of numbers alone
  PartTraitClamps = 1 << 6,          // it holds each element between two bounds
  PartTraitScatters = 1 << 7,        // it replaces a part of its first operand
} PartTrait;

// Gives the traits of the op with this key, by a search of the whole table.
unsigned partTraitsOfKey(const char *key);
// Returns whether `op`, which may be null, has any of `traits`.
bool partOpHasTrait(PartTorch *torch, MlirOperation op, unsigned traits);

// Returns whether the one result of `op` holds only elements of its first
// operand, as that of a view or a permute does. `op` may be null.
bool partIsShapeOnly(PartTorch *torch, MlirOperation op);
// Tells whether `op` is a view, copy, cast or the like, or makes a constant.
bool partOnlyMovesData(PartTorch *torch, MlirOperation op);

// Gives the shape of result `index` of `op`, or of item `index` if its one
// result is a list, from static operands and constant arguments. Fails if the
// op has no shape rule, or if its operands do not fit.
PART_MUST_USE bool partInferShape(PartTorch *torch, MlirOperation op,
                                  int64_t index, PartInts *out);

// Gives `visit` the ops of each row that has a shape rule.
void partListShapeRules(void (*visit)(const char *ops));

#endif
