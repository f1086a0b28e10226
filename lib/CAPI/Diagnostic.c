#include "Torch/Dialect/Location.h"
#include "part-c/Part.h"

// MLIR would print a place in an archive as `model.pt2:0:0`, and an imported
// op's as a nest of names, or not at all if the Python file is elsewhere.
void partDiagnosticPrint(MlirDiagnostic diagnostic, MlirStringRef inputName,
                         MlirStringCallback callback, void *userData) {
  static const char *const Severities[] = {
      [MlirDiagnosticError] = "error",
      [MlirDiagnosticWarning] = "warning",
      [MlirDiagnosticNote] = "note",
      [MlirDiagnosticRemark] = "remark",
  };
  PartOrigin origin = partOriginAt(mlirDiagnosticGetLocation(diagnostic));
  PartArena arena = {0};
  PartText place = {.arena = &arena}, message = place;
  partTextAppend(&place, origin.file.length ? origin.file : inputName);
  if (origin.line)
    partTextPrintf(&place, ":%u", origin.line);
  if (origin.line && origin.column)
    partTextPrintf(&place, ":%u", origin.column);
  partTextPrintf(&place,
                 ": %s: ", Severities[mlirDiagnosticGetSeverity(diagnostic)]);
  if (origin.node.length)
    partTextPrintf(&place, "node '%.*s': ", PART_SLICE(origin.node));
  mlirDiagnosticPrint(diagnostic, partTextCallback, &message);
  callback(
      partRef(partFormat(&arena, "%s%s\n",
                         partPrintable(&arena, partTextRef(&place), false),
                         partPrintable(&arena, partTextRef(&message), true))),
      userData);
  partArenaRelease(&arena);
  for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); ++i)
    partDiagnosticPrint(mlirDiagnosticGetNote(diagnostic, i), inputName,
                        callback, userData);
}
