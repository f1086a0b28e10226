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

// Both plans are read from JSON, and so alike.
static void compare(PartReport *report, PartStoredPlan *baseline,
                    PartText *worse) {
  PartText json = {.arena = &report->torch->arena};
  partViewAsJson(report, partTextCallback, &json);
  partReportCompare(report, baseline, partTextRef(&json));
  for (size_t i = 0; i < report->diff->worse.count; ++i)
    partTextPrintf(worse, "%s%s", i ? "; " : "", report->diff->worse.items[i]);
}

bool partShowReport(MlirOperation module, PartReportView *view,
                    MlirStringCallback write, void *userData) {
  return partShowDiff(module, NULL, view, write, userData, NULL);
}

// A tagged module is reported as it would be once outlined.
bool partShowDiff(MlirOperation module, PartStoredPlan *baseline,
                  PartReportView *view, MlirStringCallback write,
                  void *userData, PartText *worse) {
  bool hasTags = hasTaggedOp(module);
  MlirOperation shown = hasTags ? mlirOperationClone(module) : module;
  bool succeeded = !hasTags || partOutlinePass.run(shown, NULL);
  if (succeeded) {
    PartTorch torch = partTorchCreate(shown);
    PartProgram program = partProgramCreate(&torch, shown);
    PartReport report = {.torch = &torch,
                         .module = shown,
                         .accuracy = partAccuracyRead(&torch.arena, shown)};
    partReportTrace(&report, &program);
    partReportSummarize(&report);
    partReportMeasure(&report, &program);
    partReportFindSavings(&report);
    partReportFindBlockers(&report, &program);
    partReportPlanProgram(&report, shown);
    if (baseline)
      compare(&report, baseline, worse);
    view(&report, write, userData);
    partTorchDestroy(&torch);
  }
  if (hasTags)
    mlirOperationDestroy(shown);
  return succeeded;
}
