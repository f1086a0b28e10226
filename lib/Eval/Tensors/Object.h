// The state of the interpreter, and the objects that the IR's values stand for.
#ifndef PART_EVAL_TENSORS_OBJECT_H
#define PART_EVAL_TENSORS_OBJECT_H

#include "Torch/Semantics/Constants.h"

// An object is freed when its last holder lets go of it.
typedef struct PartObject {
  struct PartObject *previous, *next; // among those that are alive
  size_t holders;
  PartTypeKind kind;
  PartConstant data;    // of a tensor or a number; a stride may be negative
  MlirOperation source; // the op of a constant that has no `data`, or null
  // It holds these: a list's items, a mutable tensor's contents, or the object
  // whose memory a tensor lies in.
  size_t count;
  struct PartObject **items;
} PartObject;
typedef PART_VECTOR(PartObject *) PartObjects;

// Set the fields of the first group and zero the rest. partEvalRelease frees
// everything that it has made.
typedef struct PartEval {
  PartTorch *torch;
  // This many elements and multiply-accumulates may still be worked out.
  double budget;
  // Products are summed in f64. That is slower, but every processor agrees.
  bool sumsInF64;
  // If this is not null, an op is computed only if it agrees.
  bool (*admits)(PartTorch *torch, MlirOperation op);
  // If this is not null, it runs `first`, an op of another dialect, and perhaps
  // some that follow it. It binds the results that are read later, and returns
  // the last op that it ran. On failure it emits an error and returns null.
  MlirOperation (*runForeign)(struct PartEval *eval, MlirOperation first);
  // If this is not null, it sees each value of the outermost block.
  void (*observe)(struct PartEval *eval, MlirValue value, PartObject *object);
  void *userData;

  // After a failure, these say why and where, unless an error was emitted.
  const char *failure;
  MlirLocation location;

  PartArena arena;
  PartPointerMap objects, symbols;
  PartObject *alive;
  int depth;
} PartEval;

void partEvalRelease(PartEval *eval);

// Makes an object that the caller holds, with room for `count` items and for
// `bytes` at `data.bytes`. It gives null only if `bytes` cannot be had.
PartObject *partObjectCreate(PartEval *eval, PartTypeKind kind, size_t count,
                             size_t bytes);
// Makes a tensor or a number that the caller holds. It copies the sizes and
// strides of `data`, and holds `storage`, which is null for borrowed bytes.
PartObject *partObjectOver(PartEval *eval, PartTypeKind kind,
                           const PartConstant *data, PartObject *storage);

static inline PartObject *partObjectHold(PartObject *object) {
  ++object->holders;
  return object;
}

// Both `object` and its items may be null.
void partObjectDrop(PartEval *eval, PartObject *object);

#endif
