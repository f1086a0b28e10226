#include "Report/Views.h"

#include "Partition/Outline.h"

PartReportView *partViewNamed(MlirStringRef format, MlirLocation location) {
  static const struct {
    const char *name;
    PartReportView *view;
  } Views[] = {{"text", partViewAsText},
               {"json", partViewAsJson},
               {"html", partViewAsHtml}};
  for (size_t i = 0; i < PART_COUNT(Views); ++i)
    if (partEquals(format, Views[i].name))
      return Views[i].view;
  partError(location, "format is '%.*s', and must be text, json or html",
            PART_SLICE(format));
  return NULL;
}

static bool hasTaggedOp(MlirOperation module) {
  PART_FOR_NESTED_OPS (op, module)
    if (partGetAttribute(op, PART_ATTR_TAG).ptr && !partOpIs(op, "func.func"))
      return true;
  return false;
}

// A tagged module is reported as it would be once outlined.
bool partShowReport(MlirOperation module, PartReportView *view,
                    MlirStringCallback write, void *userData) {
  bool hasTags = hasTaggedOp(module);
  MlirOperation shown = hasTags ? mlirOperationClone(module) : module;
  bool succeeded = !hasTags || partOutlinePass.run(shown, NULL);
  if (succeeded) {
    PartTorch torch = partTorchCreate(shown);
    PartProgram program = partProgramCreate(&torch, shown);
    PartReport report = {.torch = &torch};
    partReportTrace(&report, &program);
    partReportSummarize(&report);
    partReportMeasure(&report, &program);
    partReportFindBlockers(&report, &program);
    partReportPlanProgram(&report, shown);
    view(&report, write, userData);
    partTorchDestroy(&torch);
  }
  if (hasTags)
    mlirOperationDestroy(shown);
  return succeeded;
}
