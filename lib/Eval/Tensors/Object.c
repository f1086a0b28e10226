#include "Eval/Tensors/Object.h"

void partEvalRelease(PartEval *eval) {
  while (eval->alive) {
    PartObject *next = eval->alive->next;
    free(eval->alive);
    eval->alive = next;
  }
  partArenaRelease(&eval->arena);
}

PartObject *partObjectCreate(PartEval *eval, PartTypeKind kind, size_t count,
                             size_t bytes) {
  size_t header = sizeof(PartObject) + (count * sizeof(PartObject *));
  PartObject *object = malloc(header + bytes);
  if (!object && kind != PartTypeOther)
    abort(); // as an arena does, since only storage is large
  if (!object)
    return NULL;
  memset(object, 0, header);
  *object = (PartObject){NULL,
                         eval->alive,
                         1,
                         kind,
                         .data.bytes = (char *)object + header,
                         .count = count,
                         (PartObject **)(object + 1)};
  if (eval->alive)
    eval->alive->previous = object;
  return eval->alive = object;
}

PartObject *partObjectOver(PartEval *eval, PartTypeKind kind,
                           const PartConstant *data, PartObject *storage) {
  int rank = data->rank;
  PartObject *object =
      partObjectCreate(eval, kind, 1, 2 * sizeof(int64_t) * (size_t)rank);
  int64_t *sizes = (int64_t *)object->data.bytes;
  for (int dim = 0; dim < rank; ++dim) {
    sizes[dim] = data->sizes[dim];
    sizes[rank + dim] = data->strides[dim];
  }
  object->data =
      (PartConstant){data->dtype, rank, sizes, sizes + rank, data->bytes};
  object->items[0] = storage ? partObjectHold(storage) : NULL;
  return object;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the lists nest.
void partObjectDrop(PartEval *eval, PartObject *object) {
  if (!object || --object->holders)
    return;
  for (size_t i = 0; i < object->count; ++i)
    partObjectDrop(eval, object->items[i]);
  *(object->previous ? &object->previous->next : &eval->alive) = object->next;
  if (object->next)
    object->next->previous = object->previous;
  free(object);
}
