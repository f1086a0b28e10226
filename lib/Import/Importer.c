// Finds the programs of an archive and imports each.
#include "Import/Importer.h"

#include "Bridge/Bridge.h"
#include "Import/Input.h"
#include "Torch/Location.h"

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
  if (problem)
    partImportFail(importer, "%s", problem);
  else if ((problem = partJsonParse(importer->arena, text, &json)))
    partImportFail(importer, "cannot read '%s': %s", entry, problem);
  return json;
}

static bool importEntry(PartImporter *importer, const char *entry,
                        const char *model, const char *functionName) {
  const PartJson *program = partImportJson(importer, entry);
  return program && partWeightsList(importer, model) &&
         partImportProgram(importer, program, partRef(functionName));
}

static bool importPackage(PartImporter *importer) {
  PartArena *arena = importer->arena;
  PART_VECTOR(const char *) models = {0};
  for (size_t i = 0; i < partArchiveCount(importer->archive); ++i) {
    MlirStringRef name = partArchiveName(importer->archive, i);
    if (!partConsume(&name, "models/") || !partEndsWith(name, ".json"))
      continue;
    name.length -= strlen(".json");
    PART_PUSH(arena, &models, partCopy(arena, name));
  }
  for (size_t i = 0; i < models.count; ++i) {
    const char *model = models.items[i];
    if (!importEntry(importer, partFormat(arena, "models/%s.json", model),
                     model, models.count == 1 ? "main" : model))
      return false;
  }
  return true;
}

static bool importArchive(PartImporter *importer) {
  if (partArchiveEnter(importer->archive, "archive_format"))
    return importPackage(importer);
  return partImportFail(importer, "this is not a .pt2");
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
