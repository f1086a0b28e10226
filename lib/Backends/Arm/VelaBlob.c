#include "Backends/Arm/VelaBlob.h"

#include "Arrays/Npz.h"
#include "Attributes/Compiled.h"
#include "Support/File.h"
#include "Torch/Semantics/Elements.h"

#include <dirent.h>
#include <math.h>

enum { BlockAlignment = 16, TensorRank = 6, ScratchRegion = 1 };

// As the runtime reads it.
typedef struct Tensor {
  int32_t sizes[TensorRank], width, offset, region;
} Tensor;

typedef struct Packer {
  PartArena *arena;
  PartArrays arrays;
  PartText blob;
  int32_t scratchBytes;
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

// An offset that Vela leaves unset is all ones, whatever its width.
static int32_t itemOf(const PartArray *array, size_t index) {
  return index >= array->count
             ? 0
             : (int32_t)partLoadInteger(
                   array->dtype,
                   array->data + (index * partDtypeInfo(array->dtype)->bytes));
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

static Tensor *readTensors(Packer *p, const char *kind, size_t count) {
  Tensor *tensors = PART_NEW(p->arena, Tensor, count);
  const PartArray *shapes =
      find(p, partFormat(p->arena, "%s_shape", kind), count * TensorRank);
  const PartArray *widths =
      find(p, partFormat(p->arena, "%s_elem_size", kind), count);
  const PartArray *offsets =
      find(p, partFormat(p->arena, "%s_offset", kind), count);
  const PartArray *regions =
      find(p, partFormat(p->arena, "%s_region", kind), count);
  for (size_t i = 0; i < count; ++i) {
    tensors[i] = (Tensor){.width = itemOf(widths, i),
                          .offset = itemOf(offsets, i),
                          .region = itemOf(regions, i)};
    for (size_t k = 0; k < TensorRank; ++k)
      tensors[i].sizes[k] = itemOf(shapes, (i * TensorRank) + k);
  }
  return tensors;
}

static int32_t endOf(const Tensor *tensor) {
  int64_t bytes = tensor->width;
  for (int k = 0; k < TensorRank; ++k)
    bytes = (int32_t)(bytes * tensor->sizes[k]);
  int64_t end = tensor->offset + bytes;
  return (int32_t)(end + (-end & (BlockAlignment - 1)));
}

// Vela drops an input that nothing reads, such as one that only gave its shape,
// but the runtime copies every argument of the call. Such an input gets room
// after the others, which the NPU is free to overwrite.
static Tensor *readInputs(Packer *p, const PartCompilerRun *run, size_t count) {
  const PartArray *widths = partArrayFind(&p->arrays, "input_elem_size");
  if (!widths || widths->count >= count)
    return readTensors(p, "input", count);
  bool *isRead = PART_NEW(p->arena, bool, count);
  partFindReadArguments(run->partition, run->functions, isRead);
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i)
    kept += isRead[i];
  Tensor *given = readTensors(p, "input", kept),
         *all = PART_NEW(p->arena, Tensor, count);
  int32_t end = 0;
  for (size_t i = 0; i < kept; ++i)
    end = endOf(&given[i]) > end ? endOf(&given[i]) : end;
  PartTorch torch = partTorchCreate(run->partition);
  for (size_t i = 0; i < count; ++i) {
    if (isRead[i]) {
      all[i] = *given++;
      continue;
    }
    const PartType *type =
        partTypeOf(&torch, mlirBlockGetArgument(partFirstBlock(run->partition),
                                                (intptr_t)i));
    all[i] = (Tensor){{1, 1, 1, 1, 1, (int32_t)type->elements},
                      (int32_t)partDtypeInfo(type->dtype)->bytes,
                      end,
                      ScratchRegion};
    end = endOf(&all[i]);
  }
  partTorchDestroy(&torch);
  p->scratchBytes = end > p->scratchBytes ? end : p->scratchBytes;
  return all;
}

// The runtime matches them to the call's tensors by their order.
static void addTensors(Packer *p, const char *name, const Tensor *tensors,
                       size_t count) {
  PartText data = {.arena = p->arena};
  int32_t header = (int32_t)count;
  partTextAppend(&data, PART_KEY(header));
  partTextAppend(&data, mlirStringRefCreate((const char *)tensors,
                                            count * sizeof(*tensors)));
  addBlock(p, name, partTextRef(&data));
}

// The file of `folder` that ends in `suffix`. The caller owns it. May be null.
static const char *findBySuffix(PartArena *arena, const char *folder,
                                const char *suffix) {
  DIR *entries = opendir(folder);
  const char *path = NULL;
  for (struct dirent *entry; entries && !path && (entry = readdir(entries));)
    if (partEndsWith(partRef(entry->d_name), suffix))
      path = partFormat(arena, "%s/%s", folder, entry->d_name);
  if (entries)
    closedir(entries);
  return path;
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
  const char *path = findBySuffix(run->arena, run->output, ".csv");
  PartFile *file = path ? partFileOpen(path) : NULL;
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
  const char *path = findBySuffix(run->arena, run->output, "_vela.npz");
  if (!path)
    return "it wrote no output";
  p.problem = partNpzRead(run->arena, path, &p.arrays);
  MlirBlock body = partFirstBlock(run->partition);
  size_t inputCount = (size_t)mlirBlockGetNumArguments(body),
         outputCount =
             (size_t)mlirOperationGetNumOperands(mlirBlockGetTerminator(body));
  p.scratchBytes = itemOf(find(&p, "scratch_shape", 1), 0);
  const Tensor *inputs = readInputs(&p, run, inputCount);
  addBlock(&p, "vela_bin_stream", partRef(""));
  addBytes(&p, "cmd_data");
  addBytes(&p, "weight_data");
  addBlock(&p, "scratch_size", PART_KEY(p.scratchBytes));
  addTensors(&p, "inputs", inputs, inputCount);
  addTensors(&p, "outputs", readTensors(&p, "output", outputCount),
             outputCount);
  addBlock(&p, "vela_end_stream", partRef(""));
  if (p.problem)
    return p.problem;
  partSetBlob(run->partition, run->delegate, partTextRef(&p.blob));
  storeEstimates(run, p.scratchBytes);
  return NULL;
}
