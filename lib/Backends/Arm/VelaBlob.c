#include "Backends/Arm/VelaBlob.h"

#include "Arrays/Npz.h"
#include "Attributes/Compiled.h"
#include "Support/File.h"
#include "Torch/Semantics/Elements.h"

#include <dirent.h>
#include <math.h>

enum { BlockAlignment = 16, TensorRank = 6 };

typedef struct Packer {
  PartArena *arena;
  PartArrays arrays;
  PartText blob;
  const char *problem;
} Packer;

static const PartArray *find(Packer *p, const char *name, size_t count) {
  static const PartArray Missing = {.data = ""};
  const PartArray *array = partArrayFind(&p->arrays, name);
  if (array &&
      (count == SIZE_MAX || (array->count == count && !array->problem)))
    return array;
  if (!p->problem)
    p->problem = partFormat(
        p->arena,
        "the '%s' of its output is missing, or does not fit the partition",
        name);
  return &Missing;
}

static void appendInt32(PartText *text, const PartArray *array, size_t index) {
  // An offset that Vela leaves unset is all ones, whatever its width.
  int32_t item =
      index >= array->count
          ? 0
          : (int32_t)partLoadInteger(
                array->dtype,
                array->data + (index * partDtypeInfo(array->dtype)->bytes));
  partTextAppend(text, mlirStringRefCreate((const char *)&item, sizeof(item)));
}

static void addBlock(Packer *p, const char *name, MlirStringRef data) {
  static const char Zeros[BlockAlignment];
  struct {
    char name[BlockAlignment];
    uint32_t length, unused[3];
  } header = {.length = (uint32_t)data.length};
  memcpy(header.name, name, strlen(name));
  partTextAppend(&p->blob,
                 mlirStringRefCreate((const char *)&header, sizeof(header)));
  partTextAppend(&p->blob, data);
  partTextAppend(&p->blob,
                 mlirStringRefCreate(Zeros, -data.length % BlockAlignment));
}

static void addBytes(Packer *p, const char *name) {
  const PartArray *array = find(p, name, SIZE_MAX);
  addBlock(p, name, mlirStringRefCreate(array->data, partArrayBytes(array)));
}

// The runtime matches them to the call's tensors by their order.
static void addTensors(Packer *p, const char *kind, size_t count) {
  static const char *const Columns[] = {"shape", "elem_size", "offset",
                                        "region"};
  PartText data = {.arena = p->arena};
  partTextAppend(&data,
                 mlirStringRefCreate((const char *)&(int32_t){(int32_t)count},
                                     sizeof(int32_t)));
  for (size_t i = 0; i < count; ++i)
    for (size_t column = 0; column < PART_COUNT(Columns); ++column) {
      size_t width = column ? 1 : TensorRank;
      const PartArray *array =
          find(p, partFormat(p->arena, "%s_%s", kind, Columns[column]),
               count * width);
      for (size_t k = 0; k < width; ++k)
        appendInt32(&data, array, (i * width) + k);
    }
  addBlock(p, partFormat(p->arena, "%ss", kind), partTextRef(&data));
}

// The file of `folder` that ends in `suffix`. The caller owns it. May be null.
static PartFile *openBySuffix(PartArena *arena, const char *folder,
                              const char *suffix) {
  DIR *entries = opendir(folder);
  PartFile *file = NULL;
  for (struct dirent *entry; entries && !file && (entry = readdir(entries));)
    if (partEndsWith(partRef(entry->d_name), suffix))
      file = partFileOpen(partFormat(arena, "%s/%s", folder, entry->d_name));
  if (entries)
    closedir(entries);
  return file;
}

// Vela's summary is a line of names and a line of values.
static double summaryValue(MlirStringRef summary, const char *name) {
  MlirStringRef names = partSplit(&summary, '\n');
  double value = 0;
  while (names.length) {
    MlirStringRef text = partTrim(partSplit(&summary, ','));
    if (partEquals(partTrim(partSplit(&names, ',')), name) &&
        partParseDouble(text, &value))
      break;
  }
  return value >= 0 && value < 0x1p50 ? value : 0;
}

static void storeEstimates(const PartCompilerRun *run, int64_t scratchBytes) {
  enum { KiB = 1024 };
  PartFile *file = openBySuffix(run->arena, run->output, ".csv");
  MlirStringRef summary = file ? partFileContents(file) : partRef("");
  double flash = summaryValue(summary, "on_chip_flash_memory_used") +
                 summaryValue(summary, "off_chip_flash_memory_used");
  PartEstimate estimates[] = {
      {partRef("scratch_bytes"), scratchBytes},
      {partRef("cycles"), llround(summaryValue(summary, "cycles_total"))},
      {partRef("sram_bytes"),
       llround(summaryValue(summary, "sram_memory_used") * KiB)},
      {partRef("dram_bytes"),
       llround(summaryValue(summary, "dram_memory_used") * KiB)},
      {partRef("flash_bytes"), llround(flash * KiB)}};
  partSetEstimates(run->partition, file ? PART_COUNT(estimates) : 1, estimates);
  if (file)
    partFileRelease(file);
}

const char *partCollectVelaBlob(const PartCompilerRun *run) {
  Packer p = {run->arena, .blob = {.arena = run->arena}};
  PartFile *file = openBySuffix(run->arena, run->output, "_vela.npz");
  if (!file)
    return "it wrote no output";
  p.problem = partNpzRead(run->arena, partFileContents(file), &p.arrays);
  partFileRelease(file);
  MlirBlock body = partFirstBlock(run->partition);
  const PartArray *scratch = find(&p, "scratch_shape", 1);
  PartText scratchSize = {.arena = run->arena};
  appendInt32(&scratchSize, scratch, 0);
  addBlock(&p, "vela_bin_stream", partRef(""));
  addBytes(&p, "cmd_data");
  addBytes(&p, "weight_data");
  addBlock(&p, "scratch_size", partTextRef(&scratchSize));
  addTensors(&p, "input", (size_t)mlirBlockGetNumArguments(body));
  addTensors(&p, "output",
             (size_t)mlirOperationGetNumOperands(mlirBlockGetTerminator(body)));
  addBlock(&p, "vela_end_stream", partRef(""));
  if (p.problem)
    return p.problem;
  partSetBlob(run->partition, run->delegate, partTextRef(&p.blob));
  storeEstimates(run, partLoadInteger(scratch->dtype, scratch->data));
  return NULL;
}
