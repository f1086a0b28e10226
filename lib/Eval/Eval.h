// The interpreter of ATen. It computes ops as PyTorch would, and shares no code
// with the lowerings, which it is used to check. An op that has no kernel here
// is decomposed.
#ifndef PART_EVAL_EVAL_H
#define PART_EVAL_EVAL_H

#include "Eval/Ops/Ops.h"

// Whether this kind of op has a kernel, or a decomposition whose pieces may.
bool partEvalMayRun(PartTorch *torch, MlirOperation op);

// Whether `op` is of another dialect than torch's two.
static inline bool partEvalIsForeign(MlirOperation op) {
  return !partStartsWith(partOpName(op), "torch.") &&
         !partStartsWith(partOpName(op), "torch_c.");
}

// Runs one op whose operands are constants, or results of ops that were run in
// this way. Its results live as long as `eval`. On failure sets
// `eval->failure`.
bool partEvalOp(PartEval *eval, MlirOperation op);

// Runs `block` on `arguments`, and appends the operands of its terminator to
// `results`, which `c` then holds. Each object is freed after its last use. On
// failure `c` fails, and `c->eval` says why.
bool partEvalBlock(PartEvalCall *c, MlirBlock block, PartObjects arguments,
                   PartObjects *results);

// A call lends its memory to whoever works with views. Ending it drops what it
// holds, and gives whether it went well. If not, `eval` keeps the first reason.
void partEvalBegin(PartEvalCall *c, PartEval *eval, MlirOperation op);
bool partEvalEnd(PartEvalCall *c);

// Gives `visit` the ops of each kernel.
void partEvalListOps(void (*visit)(const char *ops));

#endif
