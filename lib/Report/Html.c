// The report as one page: the files of Page/ around the report's JSON.
#include "Report/Views.h"

static const unsigned char Template[] = {
#include "Report/page.html.inc"
};
static const unsigned char Style[] = {
#include "Report/page.css.inc"
};
static const unsigned char Script[] = {
#include "Report/page.js.inc"
};

void partViewAsHtml(const PartReport *report, MlirStringCallback write,
                    void *userData) {
  MlirStringRef rest = {(const char *)Template, sizeof(Template)};
  while (rest.length) {
    write(partSplit(&rest, '@'), userData);
    MlirStringRef slot = partSplit(&rest, '@');
    if (partEquals(slot, "style"))
      write((MlirStringRef){(const char *)Style, sizeof(Style)}, userData);
    else if (partEquals(slot, "script"))
      write((MlirStringRef){(const char *)Script, sizeof(Script)}, userData);
    else if (partEquals(slot, "report"))
      partViewAsJson(report, write, userData);
  }
}
