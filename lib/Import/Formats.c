#include "Import/Formats.h"

#include "Support/Text.h"

#define EXPORT                                                                 \
  "torch.export.save(torch.export.export(model, args), \"model.pt2\")"
#define FROM_SOURCE "; export the PyTorch model that it came from: " EXPORT
#define HOLDS_WEIGHTS                                                          \
  ", which holds no graph; load it into its model and run: " EXPORT
#define CHECKPOINT "this is a torch.save checkpoint" HOLDS_WEIGHTS
#define UNPACK "; unpack it, and give the .pt2 or .mlir file inside"
#define WANTED "; give an .mlir file, or a .pt2 made by: " EXPORT

static const struct {
  size_t offset;
  const char *magic, *answer;
} Signatures[] = {
    {4, "ET1",
     "this is an ExecuTorch .pte program, which is compiled "
     "already" FROM_SOURCE},
    {4, "TFL3",
     "this is a TFLite model; convert it with: tosa-converter-for-tflite "
     "model.tflite --text -o model.mlir"},
    {0, "GGUF", "this is a GGUF model" FROM_SOURCE},
    {0, "\x89HDF", "this is an HDF5 file" WANTED},
    {0, "\x93NUMPY", "this is a NumPy array" WANTED},
    {0, "\x80\x02\x8A\x0A\x6C\xFC", CHECKPOINT},
    {0, "\x1F\x8B", "this is a gzip file" UNPACK},
    {0, "\xFD\x37zXZ", "this is an xz file" UNPACK},
    {0, "\x28\xB5\x2F\xFD", "this is a Zstandard file" UNPACK},
    {0, "BZh", "this is a bzip2 file" UNPACK},
    {0, "version https://git-lfs",
     "this is a Git LFS pointer, not the file itself; run: git lfs pull"},
    {0, "<!", "this is a web page, which a failed download may leave" WANTED},
    {0, "<html",
     "this is a web page, which a failed download may leave" WANTED},
    {0, "{\"", "this is a JSON file" WANTED},
};

static bool hasAt(MlirStringRef bytes, size_t offset, const char *magic) {
  return offset < bytes.length &&
         partStartsWith(
             mlirStringRefCreate(bytes.data + offset, bytes.length - offset),
             magic);
}

static bool isBinary(MlirStringRef bytes) {
  enum { Sampled = 512 };
  for (size_t i = 0; i < bytes.length && i < Sampled; ++i)
    if ((unsigned char)bytes.data[i] < '\t')
      return true;
  return false;
}

// These have no signature that text could not also have.
static const char *nameBinaryFile(MlirStringRef bytes) {
  enum { IrVersionTag = 0x08, MostIrVersion = 0x20, TarMagicAt = 257 };
  const unsigned char *start = (const unsigned char *)bytes.data;
  if (hasAt(bytes, sizeof(uint64_t), "{\""))
    return "this is a safetensors file" HOLDS_WEIGHTS;
  if (hasAt(bytes, TarMagicAt, "ustar"))
    return "this is a tar archive" UNPACK;
  if (bytes.length > 2 && start[0] == IrVersionTag && start[1] < MostIrVersion)
    return "this is an ONNX model" FROM_SOURCE;
  if (start[0] == 0x80)
    return "this is a Python pickle, which is never run" WANTED;
  return "this is a binary file of an unknown kind" WANTED;
}

const char *partNameForeignFile(MlirStringRef bytes) {
  if (!bytes.length)
    return "the file is empty" WANTED;
  if (partStartsWith(bytes, "ML\xEFR"))
    return NULL;
  for (size_t i = 0; i < PART_COUNT(Signatures); ++i)
    if ((!Signatures[i].offset || isBinary(bytes)) &&
        hasAt(bytes, Signatures[i].offset, Signatures[i].magic))
      return Signatures[i].answer;
  return isBinary(bytes) ? nameBinaryFile(bytes) : NULL;
}

const char *partNameForeignArchive(PartArchive *archive) {
  static const struct {
    const char *entries, *answer;
  } Kinds[] = {
      {"*data/aotinductor/*",
       "this is an AOTInductor package, which is compiled already" FROM_SOURCE},
      {"*constants.pkl", "this is a TorchScript module" FROM_SOURCE},
      {"*data.pkl", CHECKPOINT},
      {"*.pt2", "this is a zip that holds a .pt2" UNPACK},
      {"*.npy", "this is a NumPy .npz file" WANTED},
  };
  for (size_t kind = 0; kind < PART_COUNT(Kinds); ++kind)
    for (size_t i = 0; i < partArchiveCount(archive); ++i)
      if (partMatchesWildcard(partArchiveName(archive, i),
                              partRef(Kinds[kind].entries)))
        return Kinds[kind].answer;
  return "this is a zip with no exported program in it" WANTED;
}
