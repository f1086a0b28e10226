#include "Backends/Common/Options.h"

#include "Backends/Common/Optimize.h"
#include "Partition/Bytes.h"
#include "Quantize/Quantize.h"
#include "Transforms/Sizes/Bounds.h"

#include <ctype.h>
#include <math.h>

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
    {"calibration", PartOptionText, "PATH",
     "Quantize with these sample inputs: an .npz, or a folder of them"},
    {"quantize", PartOptionText, "SCHEME",
     "auto, int8, int16, dynamic or int4. With samples the default is auto"},
    {"min-sqnr", PartOptionText, "DB",
     "The accuracy that quantizing must reach; by default it aims at 20"},
    {"rounding", PartOptionText, "HOW",
     "Round weights to the nearest step, or by gptq"},
    {"group-size", PartOptionCount, "N",
     "The 4-bit weights that share a scale; the default is 32"},
    {"modules-to-keep-float", PartOptionList, "PATH,...",
     "Do not quantize these modules"},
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

// Leaves `*out` alone if the option is not given. `choices` has spaces between
// its words.
static bool readChoice(MlirLocation location, const PartOptions *options,
                       const char *name, const char *choices, int *out) {
  const char *text = partOptionText(options, name);
  MlirStringRef rest = partRef(choices);
  PartArena arena = {0};
  PartText listed = {.arena = &arena};
  bool isKnown = !text;
  for (int i = 0; !isKnown && rest.length; ++i) {
    MlirStringRef word = partSplit(&rest, ' ');
    partTextPrintf(&listed, "%s%.*s",
                   !i            ? ""
                   : rest.length ? ", "
                                 : " or ",
                   PART_SLICE(word));
    isKnown = partEquals(word, text);
    *out = i;
  }
  if (!isKnown)
    partError(location, "%s is '%s', and must be %s", name, text, listed.data);
  partArenaRelease(&arena);
  return isKnown;
}

static bool readQuantizing(PartArena *arena, MlirLocation location,
                           const PartOptions *options, PartJob *job) {
  enum { GroupMultiple = 32 };
  PartQuantizeRequest *request = PART_NEW(arena, PartQuantizeRequest, 1);
  int scheme = PartSchemeAuto, rounding = -1;
  const char *least = partOptionText(options, "min-sqnr");
  unsigned groupSize = partOptionCount(options, "group-size");
  if (!readChoice(location, options, "quantize", PART_SCHEMES, &scheme) ||
      !readChoice(location, options, "rounding", "nearest gptq", &rounding))
    return false;
  *request =
      (PartQuantizeRequest){(PartScheme)scheme,
                            partOptionText(options, "calibration"),
                            PartDefaultSqnr,
                            least,
                            .mayUseGptq = rounding != 0,
                            rounding == 1,
                            groupSize ? groupSize : GroupMultiple,
                            readList(arena, options, "modules-to-keep-float")};
  if (least && !(partParseDouble(partRef(least), &request->minSqnr) &&
                 isfinite(request->minSqnr)))
    return partError(location, "min-sqnr is '%s', and must be a number of dB",
                     least);
  if (groupSize % GroupMultiple || (groupSize && scheme != PartSchemeInt4))
    return partError(location, "group-size is for quantize=int4, and must be a "
                               "multiple of 32");
  const char *given = partOptionText(options, "quantize");
  const char *needsSamples = least           ? "min-sqnr"
                             : rounding == 1 ? "rounding=gptq"
                             : given && scheme < PartSchemeDynamic
                                 ? partFormat(arena, "quantize=%s", given)
                                 : NULL;
  if (needsSamples && !request->calibration)
    return partError(location, "%s needs sample inputs; give calibration=PATH",
                     needsSamples);
  job->quantizes = given || request->calibration ? request : NULL;
  return job->quantizes || (rounding < 0 && !request->modulesToKeep.count) ||
         partError(location, "%s does nothing without quantize or calibration",
                   rounding < 0 ? "modules-to-keep-float" : "rounding");
}

bool partReadSharedOptions(PartTorch *torch, MlirOperation module,
                           const PartOptions *options, PartJob *job) {
  MlirLocation location = mlirOperationGetLocation(module);
  int decomposition = (int)job->decomposition;
  if (!readChoice(location, options, "decompose", "none on-demand all",
                  &decomposition) ||
      !readQuantizing(&torch->arena, location, options, job))
    return false;
  job->decomposition = (PartDecomposition)decomposition;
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
