// A backend that the user describes on the command line.
#include "Attributes/Attributes.h"
#include "Backends/Common/Backends.h"
#include "Backends/Common/Options.h"
#include "Backends/Declared/Target.h"

// Later passes need to know too, so the module keeps the patterns.
static void declare(PartArena *arena, MlirOperation module,
                    const char *attribute, PartStrings patterns,
                    const PartOptions *options, const char *option) {
  MlirContext context = mlirOperationGetContext(module);
  MlirAttribute old = partGetAttribute(module, attribute);
  PartAttributes all = {0};
  for (size_t i = 0; partOptionItem(options, option, i); ++i)
    PART_PUSH(arena, &patterns, partOptionItem(options, option, i));
  for (intptr_t i = 0; old.ptr && mlirAttributeIsAArray(old) &&
                       i < mlirArrayAttrGetNumElements(old);
       ++i)
    PART_PUSH(arena, &all, mlirArrayAttrGetElement(old, i));
  for (size_t i = 0; i < patterns.count; ++i)
    PART_PUSH(arena, &all,
              mlirStringAttrGet(context, partTrim(partRef(patterns.items[i]))));
  if (patterns.count)
    partSetAttribute(module, attribute,
                     mlirArrayAttrGet(context, (intptr_t)all.count, all.items));
}

static bool run(MlirOperation module, const PartOptions *options) {
  const char *name = partOptionText(options, "backend");
  if (name && !partIsBackendName(name))
    return partError(mlirOperationGetLocation(module),
                     "backend is '%s', and must be a letter followed by "
                     "letters, digits, '_' or '-'",
                     name);
  PartTorch torch = partTorchCreate(module);
  PartDeclared target = {&torch, .name = "custom"};
  bool succeeded = partReadDeclared(&target, module, options);
  target.name = name ? name : target.name;
  declare(&torch.arena, module, PART_ATTR_PURE_OPS, target.pureOps, options,
          "pure");
  declare(&torch.arena, module, PART_ATTR_CONSTANT_OPS, target.constantOps,
          options, "constants");
  PartJob job = partDeclaredJob(&target);
  if (!partOptionText(options, "target-file"))
    job.decomposition = PartDecomposeNone;
  succeeded = succeeded && partRunBackend(&torch, module, options, job, NULL);
  partTorchDestroy(&torch);
  return succeeded;
}

const PartPassSpec partCustomPass = {
    "custom-partition",
    "Partition by a target file or a list of op names, of any dialect",
    (const PartOptionSpec[]){
        {"target-file", PartOptionText, "FILE",
         "The device's ops and limits, in YAML"},
        {"backend", PartOptionText, "NAME",
         "The backend's name (default: the file's, or custom)"},
        {"ops", PartOptionList, "OP,...", "The ops it takes; * is a wildcard"},
        {"ops-file", PartOptionText, "FILE", "More ops, one on each line"},
        {"pure", PartOptionList, "OP,...",
         "Unknown ops that have no side effect"},
        {"constants", PartOptionList, "OP,...", "Unknown ops that are weights"},
        {0}},
    partSharedOptions, .run = run};
