#include "Import/Input.h"

#include "Bridge/Bridge.h"
#include "Import/Archive/Catalog.h"
#include "Import/Archive/Weights.h"
#include "Import/Formats.h"
#include "Import/Graph/Program.h"
#include "Import/Methods.h"
#include "Import/Nesting.h"
#include "Import/Tosa.h"
#include "Torch/Dialect/Location.h"

#include <errno.h>

// The input becomes the text that spells it.
static const char *spellTosa(PartArena *arena, PartInput *input) {
  PartArena scratch = {0};
  PartText text = {.arena = &scratch};
  const char *problem = partSpellTosaFile(input->mlir, &text);
  PartFile *spelt = problem ? NULL : partFileFromBytes(partTextRef(&text));
  if (spelt) {
    partFileRelease(input->file);
    input->file = spelt;
    input->mlir = partFileContents(spelt);
  } else {
    problem = partFormat(arena, "%s: error: %s", input->name,
                         problem ? problem : strerror(errno));
  }
  partArenaRelease(&scratch);
  return problem;
}

static const char *checkMlir(PartArena *arena, PartInput *input) {
  if (!partFileDecodeUtf16(&input->file))
    return partFormat(arena, "%s: error: the text is not valid UTF-16",
                      input->name);
  input->mlir = partFileContents(input->file);
  partConsume(&input->mlir, "\xEF\xBB\xBF");
  const char *foreign = partNameForeignFile(input->mlir);
  if (foreign)
    return partFormat(arena, "%s: error: %s", input->name, foreign);
  size_t line = 0, column = 0;
  if (!partStartsWith(input->mlir, "ML\xEFR") &&
      partNestsTooDeep(input->mlir, &line, &column))
    return partFormat(arena, "%s:%zu:%zu: error: nested more than %d deep",
                      input->name, line, column, PartMaxTextNesting);
  return NULL;
}

const char *partInputOpen(PartArena *arena, const char *path, PartInput *out) {
  return partInputTake(arena, partFileOpen(path),
                       strcmp(path, "-") == 0 ? "<stdin>" : path, out);
}

const char *partInputTake(PartArena *arena, PartFile *file, const char *name,
                          PartInput *out) {
  *out = (PartInput){.file = file, .name = name};
  if (!out->file)
    return partFormat(arena, "%s: error: %s", out->name, strerror(errno));
  out->mlir = partFileContents(out->file);
  // The last two are an empty zip and the shortest of truncated ones.
  out->isArchive = partStartsWith(out->mlir, "PK\3") ||
                   partStartsWith(out->mlir, "PK\5\6") ||
                   partEquals(out->mlir, "PK");
  const char *error = out->isArchive              ? NULL
                      : partIsTosaFile(out->mlir) ? spellTosa(arena, out)
                                                  : checkMlir(arena, out);
  if (error)
    partFileRelease(out->file);
  return error;
}

const char *partInputAdvice(const PartInput *input) {
  // Bytecode starts with its version and the name of what wrote it.
  enum { ProducerAt = 5 };
  MlirStringRef bytes = input->mlir, release = partRef(PART_MLIR_VERSION);
  if (!partStartsWith(bytes, "ML\xEFR") || bytes.length < ProducerAt)
    return NULL;
  bytes =
      mlirStringRefCreate(bytes.data + ProducerAt, bytes.length - ProducerAt);
  partConsume(&bytes, "MLIR");
  return partSame(partSplit(&bytes, '.'), partSplit(&release, '.'))
             ? NULL
             : "this bytecode is from another release of MLIR; if it cannot be "
               "read, save the module as text";
}

static bool importEntry(PartImporter *importer, const char *entry,
                        const char *model, const char *functionName) {
  const PartJson *program = partImportJson(importer, entry);
  return program && partCatalogList(importer, model) &&
         partImportProgram(importer, program, partRef(functionName));
}

static bool checkPackage(PartImporter *importer) {
  MlirStringRef version = partRef("0");
  const char *problem =
      partArchiveHas(importer->archive, "archive_version")
          ? partArchiveRead(importer->archive, "archive_version", &version)
          : NULL;
  if (problem)
    return partImportFail(importer, "%s", problem);
  if (!partEquals(partTrim(version), "0"))
    return partImportFail(
        importer,
        "the archive's version is %.20s, and this release reads 0; "
        "call torch.export.save with PyTorch 2.16, or get a newer part-opt",
        partCopy(importer->arena, partTrim(version)));
  return partCheckByteOrder(importer, importer->archive);
}

static bool importPackage(PartImporter *importer) {
  PartArena *arena = importer->arena;
  PartStringMap seen = {0};
  PART_VECTOR(const char *) models = {0};
  for (size_t i = 0; i < partArchiveCount(importer->archive); ++i) {
    MlirStringRef name = partArchiveName(importer->archive, i);
    if (!partConsume(&name, "models/") || !partEndsWith(name, ".json"))
      continue;
    name.length -= strlen(".json");
    if (name.length && !partStringMapAt(arena, &seen, name)->index++)
      PART_PUSH(arena, &models, partCopy(arena, name));
  }
  if (!models.count)
    return partImportFail(importer, "%s",
                          partNameForeignArchive(importer->archive));
  for (size_t i = 0; i < models.count; ++i) {
    const char *model = models.items[i];
    if (!importEntry(importer, partFormat(arena, "models/%s.json", model),
                     model, models.count == 1 ? "main" : model))
      return false;
  }
  return true;
}

static bool importArchive(PartImporter *importer) {
  static const char *const FlatProgram = "serialized_exported_program.json";
  if (partArchiveEnter(importer->archive, "archive_format"))
    return checkPackage(importer) && importPackage(importer);
  if (partArchiveEnter(importer->archive, FlatProgram))
    return importEntry(importer, FlatProgram, NULL, "main");
  return partImportFail(importer, "%s",
                        partNameForeignArchive(importer->archive));
}

static void warnOfAbsentWeights(PartImporter *importer) {
  const char *why =
      importer->refusedPickle
          ? importer->refusedPickle
          : "the model was saved with fake tensors or on the meta device";
  partWarning(partImportLocation(importer),
              "%zu of the weights, such as '%.*s', have no values, since %s; "
              "partitioning needs none, but to lower or run the model, give it "
              "plain tensors and call torch.export.save again",
              importer->absentWeights, PART_SLICE(importer->firstAbsent), why);
}

bool partImportArchive(MlirOperation module, const PartInput *input) {
  PartImporter importer = {
      .torch = partTorchCreate(module),
      .arena = &importer.torch.arena,
      .fileName = input->name,
      .isForProgram = input->isForProgram,
      .store = partStoreCreate(input->file),
      .checksums = {.context = mlirOperationGetContext(module)}};
  const char *problem = partArchiveOpen(
      importer.arena, importer.store, partFileContents(input->file),
      input->isForProgram || input->passesWeightsOn, &importer.archive);
  bool succeeded = false;
  if (problem) {
    partImportFail(&importer,
                   "the archive is truncated or damaged (%s); copy it again, "
                   "or write it again with torch.export.save",
                   problem);
  } else {
    succeeded = importArchive(&importer);
    succeeded =
        partWeightsVerify(&importer) && succeeded && !importer.hasFailed;
    partArchiveClose(importer.archive);
  }
  // The output must not depend on what the file is called.
  if (succeeded && partEquals(partOriginOf(module).file, input->name))
    mlirOperationSetLocation(module,
                             mlirLocationUnknownGet(importer.torch.context));
  if (succeeded && importer.absentWeights)
    warnOfAbsentWeights(&importer);
  for (size_t i = 0; i < importer.functions.count; ++i) {
    if (succeeded)
      mlirBlockAppendOwnedOperation(partFirstBlock(module),
                                    importer.functions.items[i]);
    else
      mlirOperationDestroy(importer.functions.items[i]);
  }
  if (succeeded)
    partJoinMethods(module);
  partStoreRelease(importer.store);
  partTorchDestroy(&importer.torch);
  return succeeded;
}

void partLoadImportDialects(MlirContext context) {
  mlirContextGetOrLoadDialect(context, partRef("torch"));
  mlirContextGetOrLoadDialect(context, partRef("func"));
}

MlirModule partInputRead(MlirContext context, const PartInput *input) {
  if (input->isArchive) {
    partLoadImportDialects(context);
    MlirModule module = mlirModuleCreateEmpty(
        mlirLocationFileLineColGet(context, partRef(input->name), 0, 0));
    MlirOperation op = mlirModuleGetOperation(module);
    if (partImportArchive(op, input) && mlirOperationVerify(op))
      return module;
    mlirModuleDestroy(module);
    return (MlirModule){0};
  }
  // The lexer needs a terminator, which a mapped file may lack.
  PartArena arena = {0};
  MlirStringRef text = {partCopy(&arena, input->mlir), input->mlir.length};
  MlirModule module = partBridgeParseModule(context, text, input->name);
  partArenaRelease(&arena);
  return module;
}
