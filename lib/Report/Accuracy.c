// The part of the text report that says what quantizing cost.
#include "Report/Text.h"

enum { MostLayers = 8, MostOutputs = 12 };

static int compareShares(const void *left, const void *right) {
  const PartAccuracyRow *a = *(const PartAccuracyRow *const *)left,
                        *b = *(const PartAccuracyRow *const *)right;
  return a->share != b->share ? (a->share < b->share) - (a->share > b->share)
                              : (a > b) - (a < b);
}

static void showPrecisions(PartPage *page, const PartAccuracyRecord *record) {
  static const char *const Precisions[] = {"int4", "int8", "dynamic", "int16",
                                           "float"};
  PartText text = {.arena = page->arena};
  for (size_t i = 0; i < PART_COUNT(Precisions); ++i) {
    size_t count = 0;
    for (size_t j = 0; j < record->layers.count; ++j)
      count += strcmp(record->layers.items[j].state, Precisions[i]) == 0;
    if (count)
      partTextPrintf(&text, "%s%zu %s", text.length ? ", " : "", count,
                     Precisions[i]);
  }
  if (record->wideTensors > 0)
    partTextPrintf(&text, "; %.0f of %.0f tensors have 16 bits",
                   record->wideTensors, record->tensors);
  partParagraph(page, 2, 6, "Layers: %s", partTextRef(&text).data);
}

static void showWorstLayers(PartPage *page, const PartAccuracyRows *layers) {
  PART_VECTOR(const PartAccuracyRow *) sorted = {0};
  for (size_t i = 0; i < layers->count; ++i)
    if (layers->items[i].share > 0)
      PART_PUSH(page->arena, &sorted, &layers->items[i]);
  PART_SORT(&sorted, compareShares);
  if (sorted.count)
    partTextPrintf(&page->text, "  %-24s %-9s %6s  %s\n", "Most error from",
                   "Precision", "Share", "Raising it gains and costs");
  for (size_t i = 0; i < sorted.count && i < MostLayers; ++i) {
    const PartAccuracyRow *layer = sorted.items[i];
    partTextPrintf(
        &page->text, "  %-24s %-9s %5.1f%%",
        partFitted(page, partRef(*layer->module ? layer->module : layer->name),
                   24),
        partFitted(page, partRef(layer->state), 9), 100 * layer->share);
    if (*layer->raisedTo)
      partTextPrintf(&page->text, "  %.1f dB; %s, %s MACs", layer->decibels,
                     partBytesText(page, layer->bytes),
                     partAmountText(page, layer->count));
    partTextPrintf(&page->text, "\n");
  }
  partNoteRest(page, sorted.count, MostLayers);
}

void partShowAccuracy(PartPage *page, const PartAccuracyRecord *record) {
  partTextPrintf(&page->text, "\n");
  partParagraph(
      page, 0, 2, "Quantized for %s: %s", record->backend,
      record->samples > 0
          ? partFormat(page->arena,
                       "measured on %.0f calls that were set aside "
                       "from %.0f samples",
                       record->setAside, record->samples)
          : "the accuracy is not known; calibration=PATH measures it");
  for (size_t i = 0; i < record->outputs.count && i < MostOutputs; ++i) {
    const PartAccuracyRow *output = &record->outputs.items[i];
    partParagraph(
        page, 2, 6, "output %.0f of %s: an SQNR of %.1f dB%s", output->count,
        output->name, output->decibels,
        output->decibels < record->minSqnr
            ? partFormat(page->arena, ", which is BELOW %g", record->minSqnr)
            : "");
  }
  partNoteRest(page, record->outputs.count, MostOutputs);
  showPrecisions(page, record);
  PartText steps = {.arena = page->arena};
  for (size_t i = 0; i < record->steps.count; ++i)
    partTextPrintf(&steps, "%s%s %+.1f dB (%s)", i ? ", " : "",
                   record->steps.items[i].name, record->steps.items[i].decibels,
                   record->steps.items[i].state);
  if (steps.length)
    partParagraph(page, 2, 6, "Steps: %s", steps.data);
  showWorstLayers(page, &record->layers);
}
