#include "Transforms/Passes.h"

#include "Torch/OpSet.h"
#include "Transforms/Decompose.h"

typedef struct Selection {
  PartTorch torch;
  PartOpSet ops;
} Selection;

static void selectOps(Selection *selection, const PartOptions *options,
                      const char *name) {
  const char *item = NULL;
  for (size_t i = 0; (item = partOptionItem(options, name, i)); ++i)
    partOpSetAdd(&selection->torch, &selection->ops, partRef(item));
}

static bool isSelected(MlirOperation op, void *userData) {
  Selection *selection = userData;
  return partOpSetHas(&selection->torch, &selection->ops,
                      partOpInfo(&selection->torch, op));
}

static bool runDecompose(MlirOperation module, const PartOptions *options) {
  Selection kept = {.torch = partTorchCreate(module)};
  selectOps(&kept, options, "keep");
  partDecomposeAll(&kept.torch, module, isSelected, &kept);
  partTorchDestroy(&kept.torch);
  return true;
}

static const PartPassSpec Decompose = {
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

const PartPassSpec *const partTransformPasses[] = {&Decompose, NULL};
