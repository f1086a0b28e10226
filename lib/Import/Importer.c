// Finds the programs of an archive and imports each.
#include "Import/Importer.h"

#include "Bridge/Bridge.h"
#include "Import/Formats.h"
#include "Import/Input.h"
#include "Torch/Dialect/Location.h"

MlirLocation partImportLocation(PartImporter *importer) {
  PartOrigin origin = {.node = importer->nodeName,
                       .file = partRef(importer->fileName)};
  return partOriginLocation(importer->torch.context, &origin);
}

static void report(PartImporter *importer, const char *advice,
                   const char *format, va_list args) {
  if (!importer->hasFailed)
    partError(
        partImportLocation(importer), "%s%s",
        partPrintable(importer->arena,
                      partRef(partFormatList(importer->arena, format, args)),
                      false),
        advice);
  importer->hasFailed = true;
}

bool partImportFail(PartImporter *importer, const char *format, ...) {
  va_list args;
  va_start(args, format);
  report(importer, "", format, args);
  va_end(args);
  return false;
}

bool partImportFailToFunctionalize(PartImporter *importer, const char *format,
                                   ...) {
  va_list args;
  va_start(args, format);
  report(importer, "; save program.run_decompositions() instead", format, args);
  va_end(args);
  return false;
}

const PartJson *partImportJson(PartImporter *importer, const char *entry) {
  MlirStringRef text;
  const PartJson *json = NULL;
  const char *problem = partArchiveRead(importer->archive, entry, &text);
  if (problem) {
    partImportFail(importer, "%s", problem);
    return NULL;
  }
  problem = partJsonParse(importer->arena, text, &json);
  if (problem)
    partImportFail(importer, "cannot read '%s': %s", entry, problem);
  return json;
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
        "call torch.export.save with PyTorch 2.13, or get a newer part-opt",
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
  PartImporter importer = {.torch = partTorchCreate(module),
                           .arena = &importer.torch.arena,
                           .fileName = input->name,
                           .store = partStoreCreate(input->file)};
  const char *problem =
      partArchiveOpen(importer.arena, importer.store,
                      partFileContents(input->file), &importer.archive);
  bool succeeded = false;
  if (problem) {
    partImportFail(&importer,
                   "the archive is truncated or damaged (%s); copy it again, "
                   "or write it again with torch.export.save",
                   problem);
  } else {
    succeeded = importArchive(&importer) && !importer.hasFailed;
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
  partStoreRelease(importer.store);
  partTorchDestroy(&importer.torch);
  return succeeded;
}
