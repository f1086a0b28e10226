// Lowering torch ops: the rows of the op table, and what a row may call to read
// its op. Like the builder, every reader here refuses and returns something
// harmless if the op is not as it expects.
#ifndef PART_TOSA_LOWERING_H
#define PART_TOSA_LOWERING_H

#include "Tosa/Build/Builder.h"

enum {
  PartRowFloat = 1 << 0, // is in the floating-point profile's list
  PartRowInt = 1 << 1,   // is in the integer profile's, for plain integers
  PartRowBoth = PartRowFloat | PartRowInt,
  // Gives only values that its inputs hold or that are checked to fit int32,
  // so an int64 result can be narrowed.
  PartRowNarrows = 1 << 2,
  PartRowDynamic = 1 << 3,    // takes dynamic sizes where the target does
  PartRowEmptyInput = 1 << 4, // takes inputs of size 0
  PartRowUncached = 1 << 5,   // looks at the ops around its own
};

// An op is supported if a trial run of `lower` is not refused, so the check and
// the lowering cannot disagree.
typedef struct PartTosaRow {
  const char *ops; // keys, separated by spaces; null ends a table
  unsigned flags;
  // Returns the first result, which is then cast to the result's dtype. Other
  // results are given to partTosaSetResult.
  PartTensor *(*lower)(PartLowering *lowering);
  const char *detail;    // for `lower`, such as the name of a TOSA op
  const char *condition; // for the docs; may be null
  PartTensor *(*formula)(PartTensor *x); // for `lower`
} PartTosaRow;

// Table.c

// Null if there is no row.
const PartTosaRow *partTosaFindRow(PartLowering *lowering, MlirOperation op);
// Whether the target's lists have the row of `op`.
bool partTosaIsListed(PartLowering *lowering, MlirOperation op);

// Values.c: the tensors that torch values stand for. A number is a tensor of
// rank zero and of dtype int64, f64 or bool. Constants are read on demand.

PartTensor *partTosaOperand(PartLowering *lowering, MlirValue value);
// The items of a list or tuple. That of a `None` is null.
PartTensors partTosaOperands(PartLowering *lowering, MlirValue list);
// Null unless `value` is constant or has been defined.
PartTensor *partTosaFind(PartLowering *lowering, MlirValue value);
// Refuses a tensor whose shape or dtype contradicts the type of `value`. A
// dynamic size in that type may be static in `tensor`.
void partTosaDefine(PartLowering *lowering, MlirValue value,
                    PartTensor *tensor);
// Like partTosaDefine with no check. Null forgets the value.
void partTosaBind(PartLowering *lowering, MlirValue value, PartTensor *tensor);
// `tensor`, with each size static or dynamic as in the type of `value`.
PartTensor *partTosaConform(PartTensor *tensor, MlirValue value);
PartTensor *partTosaList(PartLowering *lowering, PartTensors items);
// A new argument of `block` that stands for `value`. Its sizes are those of
// `like`, or if that is null those of the type of `value`.
PartTensor *partTosaAddArgument(PartLowering *lowering, MlirBlock block,
                                MlirValue value, const PartTensor *like);
// The dtype of a tensor or number, before any narrowing.
PartDtype partTosaDtypeOf(PartLowering *lowering, MlirValue value);

// Arguments.c: the operands of `lowering->op`, by their names in its schema.

// Null if the schema has no such name.
MlirValue partTosaNamed(PartLowering *lowering, const char *name);
// Whether the argument is there and is not None.
bool partTosaIsGiven(PartLowering *lowering, const char *name);
PartTensor *partTosaInput(PartLowering *lowering, int position);
PartTensor *partTosaArgument(PartLowering *lowering, const char *name);
// These give `otherwise`, false or nothing for an argument that is not given.
// Integers are within int32, but for partTosaIndex, which saturates there.
int64_t partTosaInt(PartLowering *lowering, const char *name,
                    int64_t otherwise);
int64_t partTosaIndex(PartLowering *lowering, const char *name,
                      int64_t otherwise);
double partTosaNumber(PartLowering *lowering, const char *name,
                      double otherwise);
bool partTosaFlag(PartLowering *lowering, const char *name);
MlirStringRef partTosaString(PartLowering *lowering, const char *name);
// A single integer counts as a list of one.
PartInts partTosaInts(PartLowering *lowering, const char *name);
// `count` integers of at least `least`, from a list of that many or of one.
PartInts partTosaIntsFor(PartLowering *lowering, const char *name, int count,
                         int64_t otherwise, int64_t least);
// A dimension, which may be negative, of a tensor of `rank`. As in PyTorch,
// rank 0 counts as rank 1.
int partTosaAxis(PartLowering *lowering, int64_t dim, int rank);
// Refuses a rank outside the range, and returns whether all is well so far.
bool partTosaNeedRank(const PartTensor *tensor, int least, int most);

PartDtype partTosaResultDtype(PartLowering *lowering);
bool partTosaResultIsUsed(PartLowering *lowering, int position);
void partTosaSetResult(PartLowering *lowering, int position,
                       PartTensor *tensor);

// Blocks.c

// Lowers one torch op, or glue, into the current scope by its row.
bool partTosaLowerOp(PartLowering *lowering, MlirOperation op);
// Forgets the refusal, so that something else can be tried. The ops that were
// built on the way are left for partTosaEraseUnused.
void partTosaForgive(PartLowering *lowering);
// Lowers the ops of `block`, whose arguments are defined, into the current
// scope, and gives the operands of its terminator. Calls are inlined, ops of
// other dialects are copied, and a composite op that is refused is decomposed.
// On failure `lowering->op` is the op at fault.
PART_MUST_USE bool partTosaLowerBlock(PartLowering *lowering, MlirBlock block,
                                      PartTensors *results);
// Lets calls find the functions of `module`.
void partTosaIndexFunctions(PartLowering *lowering, MlirOperation module);
// Has the walk pass over `op`, whose results are defined by other means.
void partTosaSkip(PartLowering *lowering, MlirOperation op);
// Makes a new block the current scope, and returns the scope to put back. The
// caller owns the block.
PartTosaScope partTosaEnterBlock(PartLowering *lowering);
// Ends the current scope's block with an op called `name`.
void partTosaTerminate(PartLowering *lowering, const char *name,
                       PartTensors results);
// Erases the ops without effect whose results nothing reads.
void partTosaEraseUnused(PartLowering *lowering, MlirBlock block);
// Emits the refusal as an error at `lowering->op`. Returns false.
bool partTosaReportFailure(PartLowering *lowering);

#endif
