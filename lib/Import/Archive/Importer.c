#include "Import/Archive/Importer.h"

#include "Bridge/Bridge.h"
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
