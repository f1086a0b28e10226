#include "Report/Views.h"

#include "Bridge/Bridge.h"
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

static MlirWalkResult findTaggedOp(MlirOperation op, void *found) {
  *(bool *)found =
      partGetAttribute(op, PART_ATTR_TAG).ptr && !partOpIs(op, "func.func");
  return *(bool *)found ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

static bool outlineTags(MlirOperation module) {
  PartTorch torch = partTorchCreate(module);
  PartProgram program = partProgramCreate(&torch, module);
  PartTagTable table;
  bool succeeded = partTagTableRead(&program, &table) &&
                   partOutline(&program, &table, (PartOutlineRequest){0});
  partTorchDestroy(&torch);
  return succeeded;
}

static void show(MlirOperation module, PartReportView *view,
                 MlirStringCallback write, void *userData) {
  PartTorch torch = partTorchCreate(module);
  PartProgram program = partProgramCreate(&torch, module);
  PartReport report = {.torch = &torch};
  partReportTrace(&report, &program);
  partReportSummarize(&report);
  partReportFindBlockers(&report, &program);
  view(&report, write, userData);
  partTorchDestroy(&torch);
}

// A tagged module is reported as it would be once outlined.
bool partShowReport(MlirOperation module, PartReportView *view,
                    MlirStringCallback write, void *userData) {
  bool hasTags = false;
  mlirOperationWalk(module, findTaggedOp, &hasTags, MlirWalkPreOrder);
  MlirOperation shown = hasTags ? mlirOperationClone(module) : module;
  bool succeeded = !hasTags || outlineTags(shown);
  if (succeeded)
    show(shown, view, write, userData);
  if (hasTags)
    mlirOperationDestroy(shown);
  return succeeded;
}
