#include "Backends/Common/Options.h"

#include "Backends/Common/Optimize.h"
#include "Partition/Bytes.h"
#include "Transforms/Sizes/Bounds.h"

#include <ctype.h>

const PartOptionSpec partSharedOptions[] = {
    {"tag-only", PartOptionFlag, NULL, "Tag the ops, and outline nothing"},
    {"decompose", PartOptionText, "WHEN",
     "Split composite ops: none, on-demand or all. The default is on-demand, "
     "and none for --custom-partition"},
    {"optimize", PartOptionSwitch, NULL,
     "Change the graph so that more of it is taken. The default, auto, does so "
     "except for a plain list of ops"},
    {"compile-specs", PartOptionList, "{K=V},...",
     "Settings that each partition carries to the backend's compiler"},
    {"op-types-to-skip", PartOptionList, "OP,...",
     "Leave these ops on the host, such as aten.gelu.default"},
    {"op-names-to-skip", PartOptionList, "NAME,...",
     "Leave these nodes on the host, such as conv2d_3"},
    {"modules-to-skip", PartOptionList, "PATH,...",
     "Leave these modules on the host, such as layers.*.mlp"},
    {"min-ops", PartOptionCount, "N", "Give back partitions of fewer ops"},
    {"max-partitions", PartOptionCount, "N",
     "Keep only the N partitions that do the most work; 0 keeps all"},
    {"memory", PartOptionText, "SIZE",
     "Cut partitions so that each fits, with its constants, in such as 2MiB"},
    {"require-full", PartOptionFlag, NULL,
     "Fail, and list why, if an op stays on the host"},
    {"remarks", PartOptionFlag, NULL, "Emit a remark for each decision"},
    {0},
};

static PartStrings readList(PartArena *arena, const PartOptions *options,
                            const char *name) {
  PartStrings items = {0};
  for (size_t i = 0; partOptionItem(options, name, i); ++i)
    PART_PUSH(arena, &items, partOptionItem(options, name, i));
  return items;
}

static bool readCompileSpecs(PartTorch *torch, MlirLocation location,
                             const PartOptions *options, PartJob *job) {
  PartStrings items = readList(&torch->arena, options, "compile-specs");
  job->compileSpecs = mlirArrayAttrGet(torch->context, 0, NULL);
  for (size_t i = 0; i < items.count; ++i) {
    MlirStringRef value = partRef(items.items[i]);
    if (partEndsWith(value, "}") && partConsume(&value, "{"))
      --value.length;
    MlirStringRef key = partTrim(partSplit(&value, '='));
    if (!key.length)
      return partError(location,
                       "compile-specs: '%s' has no key; write {key=value}",
                       items.items[i]);
    job->compileSpecs =
        partAppendCompileSpec(&torch->arena, job->compileSpecs, key, value);
  }
  return true;
}

static bool readDecomposition(MlirLocation location, const char *text,
                              PartDecomposition *out) {
  static const char *const Names[] = {[PartDecomposeNone] = "none",
                                      [PartDecomposeOnDemand] = "on-demand",
                                      [PartDecomposeAll] = "all"};
  for (size_t i = 0; text && i < PART_COUNT(Names); ++i)
    if (strcmp(text, Names[i]) == 0) {
      *out = (PartDecomposition)i;
      return true;
    }
  return !text || partError(location,
                            "decompose is '%s', and must be none, on-demand or "
                            "all",
                            text);
}

bool partReadSharedOptions(PartTorch *torch, MlirOperation module,
                           const PartOptions *options, PartJob *job) {
  MlirLocation location = mlirOperationGetLocation(module);
  if (!readDecomposition(location, partOptionText(options, "decompose"),
                         &job->decomposition))
    return false;
  job->optimizes = partOptionSwitch(options, "optimize", job->optimizes);
  partChooseRewriters(&torch->arena, job);
  job->typesToSkip = readList(&torch->arena, options, "op-types-to-skip");
  job->namesToSkip = readList(&torch->arena, options, "op-names-to-skip");
  job->modulesToSkip = readList(&torch->arena, options, "modules-to-skip");
  job->minOps = partOptionCount(options, "min-ops");
  // A printed pipeline spells out every default, so zero must mean no limit.
  job->maxPartitions = partOptionCount(options, "max-partitions");
  const char *memory = partOptionText(options, "memory");
  const char *problem =
      memory ? partParseBytes(partRef(memory), &job->memory) : NULL;
  if (problem)
    return partError(location, "memory is '%s', which %s", memory, problem);
  job->findBounds = partFindBounds;
  job->explainsDecisions = partOptionFlag(options, "remarks");
  job->tagsOnly = partOptionFlag(options, "tag-only");
  job->requiresFull = partOptionFlag(options, "require-full");
  return readCompileSpecs(torch, location, options, job);
}

bool partRunBackend(PartTorch *torch, MlirOperation module,
                    const PartOptions *options, PartJob job, size_t *outCount) {
  size_t count = 0;
  return partReadSharedOptions(torch, module, options, &job) &&
         partRunBestJob(torch, module, &job, outCount ? outCount : &count);
}

bool partIsBackendName(const char *name) {
  if (!name || !(isalpha((unsigned char)*name) || *name == '_'))
    return false;
  while (isalnum((unsigned char)*name) || *name == '_' || *name == '-')
    ++name;
  return !*name;
}
