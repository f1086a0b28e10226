// The passes of this folder, and their options.
#include "Bridge/Bridge.h"
#include "Rewrite/Decompose.h"
#include "Torch/Semantics/OpSet.h"
#include "Transforms/Layout/MemoryFormats.h"

typedef struct Selection {
  PartTorch torch;
  PartOpSet ops;
} Selection;

// Custom ops have no schema here, so only a name of ATen's can be misspelt.
static bool isMisspelt(PartTorch *torch, MlirStringRef entry) {
  MlirStringRef key = partRef(partOpKey(&torch->arena, entry));
  if (partContains(entry, partRef("*")) || partEndsWith(entry, "_copy"))
    return false;
  return !partContains(key, partRef(".")) ||
         (partStartsWith(key, "aten.") && !partSchemaFind(key));
}

static void selectOps(Selection *selection, MlirOperation module,
                      const PartOptions *options, const char *name) {
  const char *item = NULL;
  for (size_t i = 0; (item = partOptionItem(options, name, i)); ++i) {
    MlirStringRef entry = partTrim(partRef(item));
    partOpSetAdd(&selection->torch, &selection->ops, entry);
    if (isMisspelt(&selection->torch, entry))
      partWarning(mlirOperationGetLocation(module),
                  "%s: PyTorch has no op '%s'; a name ends with its overload, "
                  "as aten.softmax.int does",
                  name, partPrintable(&selection->torch.arena, entry, false));
  }
}

static bool isSelected(MlirOperation op, void *userData) {
  Selection *selection = userData;
  return partOpSetHas(&selection->torch, &selection->ops,
                      partOpInfo(&selection->torch, op));
}

static bool runDecompose(MlirOperation module, const PartOptions *options) {
  Selection kept = {.torch = partTorchCreate(module)};
  selectOps(&kept, module, options, "keep");
  partDecomposeAll(&kept.torch, module, isSelected, &kept);
  partTorchDestroy(&kept.torch);
  return true;
}

const PartPassSpec partDecomposePass = {
    .name = "decompose-aten",
    .summary = "Split composite ATen ops into Core ATen ops",
    .options =
        (const PartOptionSpec[]){
            {"keep", PartOptionList, "op,...",
             "Ops to leave whole, such as aten.linear.default; * is a "
             "wildcard"},
            {0}},
    .run = runDecompose,
};

static bool runPermute(MlirOperation module, const PartOptions *options) {
  Selection wrapped = {.torch = partTorchCreate(module)};
  selectOps(&wrapped, module, options, "ops");
  partPermuteMemoryFormats(&wrapped.torch, module,
                           partOptionItem(options, "ops", 0) ? &wrapped.ops
                                                             : NULL);
  partTorchDestroy(&wrapped.torch);
  return true;
}

const PartPassSpec partPermuteFormatsPass = {
    .name = "permute-memory-formats",
    .summary =
        "Copy activations to channels-last before an op, and back after it",
    .options =
        (const PartOptionSpec[]){
            {"ops", PartOptionList, "op,...",
             "Ops to run in channels-last (default: 2-D convolutions)"},
            {0}},
    .run = runPermute,
};

static bool runMerge(MlirOperation module, const PartOptions *options) {
  (void)options;
  PartTorch torch = partTorchCreate(module);
  partMergeMemoryFormats(&torch, module);
  partTorchDestroy(&torch);
  return true;
}

const PartPassSpec partMergeFormatsPass = {
    .name = "merge-memory-formats",
    .summary = "Remove memory-format copies that cancel or change nothing",
    .run = runMerge,
};
