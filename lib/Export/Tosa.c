#include "Export/Tosa.h"

#include "Attributes/Attributes.h"
#include "Backends/Targets.h"
#include "Tosa/Flatbuffer.h"
#include "Tosa/Partitions.h"

// The function is lowered whole, under the spec of its partitions.
static bool lowerAndWrite(MlirOperation module, MlirStringCallback write,
                          void *userData) {
  MlirOperation entry = {0};
  MlirAttribute specs = {0};
  size_t entries = 0;
  PART_FOR_NESTED_OPS (op, module) {
    MlirOperation parent = mlirOperationGetParentOperation(op);
    if (partIsPartition(op) ? !partTargetOf(op)->lowersToTosa
                            : partGetAttribute(op, PART_ATTR_REFUSED).ptr &&
                                  !partIsPartition(parent))
      return partError(mlirOperationGetLocation(op),
                       "a .tosa file holds a whole model, and this is in no "
                       "TOSA partition; for a file of each partition, use "
                       "--export-partitions=\"dir=DIRECTORY format=tosa\"");
    if (partIsPartition(op))
      specs = partGetAttribute(op, PART_ATTR_COMPILE_SPECS);
    if (partIsPublicFunction(op) && parent.ptr == module.ptr && !entries++)
      entry = op;
  }
  if (entries != 1)
    return partError(
        mlirOperationGetLocation(module),
        "a .tosa file holds one public function, and there are %zu", entries);
  if (specs.ptr)
    partSetAttribute(entry, PART_ATTR_COMPILE_SPECS, specs);
  return partLowerToTosa(module, partIsPublicFunction) &&
         partWriteTosa(entry, write, userData);
}

bool partExportTosa(MlirOperation module, MlirStringCallback write,
                    void *userData) {
  MlirOperation copy = mlirOperationClone(module);
  bool succeeded = lowerAndWrite(copy, write, userData);
  mlirOperationDestroy(copy);
  return succeeded;
}
