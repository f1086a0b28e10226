// The report for an 80-column terminal. Long lists are cut short.
#include "Report/Text.h"
#include "Report/Views.h"
#include "Torch/Dialect/Location.h"

#include <inttypes.h>

enum {
  MostPartitions = 12,
  MostBlockers = 8,
  MostProofs = 2,
  MostProofSteps = 6,
  MostRefusals = 12,
  MostCosts = 5,
  MostOpKinds = 60,
  MostPortsShown = 6,
  MostBorderPorts = 12,
  MostChanges = 8,
};

// A tensor of dynamic size adds an unknown amount.
static const char *portBytes(PartPage *page, const PartPorts *ports,
                             int64_t known) {
  for (size_t i = 0; i < ports->count; ++i)
    if (ports->items[i].isDynamic)
      return known ? partFormat(page->arena, ">%s",
                                partBytesText(page, (double)known))
                   : "dynamic";
  return partBytesText(page, (double)known);
}

// Never rounds up to all, or down to none.
static const char *share(PartPage *page, double part, double whole) {
  if (whole <= 0)
    return "-";
  double percent = 100 * part / whole;
  if (part > 0 && percent < 0.05)
    return "<0.1%";
  return partFormat(page->arena, "%.1f%%",
                    part < whole && percent > 99.9 ? 99.9 : percent);
}

static const char *backendName(PartPage *page, PartIndex backend) {
  return partSafeText(page, page->report->backends.items[backend].name);
}

static void summaryRow(PartPage *page, MlirStringRef name,
                       const char *partitions, size_t ops, double products) {
  const PartReport *report = page->report;
  partTextPrintf(&page->text, "  %-18s %10s %9zu %7s %12s %7s\n",
                 partFitted(page, name, 18), partitions, ops,
                 share(page, (double)ops, (double)report->opCount),
                 partAmountText(page, products),
                 share(page, products, report->multiplyAccumulates));
}

static void showSummary(PartPage *page) {
  const PartReport *report = page->report;
  partTextPrintf(&page->text,
                 "%zu partition%s; %zu of %zu op%s delegated\n\n"
                 "  %-18s %10s %17s %20s\n",
                 report->partitions.count, partPlural(report->partitions.count),
                 report->opCount - report->hostOpCount, report->opCount,
                 partPlural(report->opCount), "Backend", "Partitions", "Ops",
                 "Multiply-accumulates");
  for (size_t i = 0; i < report->backends.count; ++i) {
    const PartBackendSummary *backend = &report->backends.items[i];
    summaryRow(page, backend->name,
               partFormat(page->arena, "%zu", backend->partitions),
               backend->ops, backend->multiplyAccumulates);
  }
  summaryRow(page, partRef("host"), "", report->hostOpCount,
             report->hostMultiplyAccumulates);
  if (report->hasDynamicWork)
    partParagraph(page, 2, 2,
                  "A dynamic size counts as 1 in multiply-accumulates.");
  if (partIsHostSlow(report))
    partParagraph(page, 2, 2,
                  "Warning: the host has over 1%% of the multiply-accumulates. "
                  "Its kernels can be 100 times slower than a delegate's, so "
                  "they may take most of the time.");
}

// Which of the partition's arguments and results are the model's own.
static void showModelPorts(PartPage *page, const PartPartition *partition) {
  PartText text = {.arena = page->arena};
  size_t shown = 0, total = partition->inputs.count + partition->outputs.count;
  for (size_t i = 0; i < total && shown <= MostPortsShown; ++i) {
    bool isInput = i < partition->inputs.count;
    size_t position = isInput ? i : i - partition->inputs.count;
    const PartPort *port =
        &(isInput ? partition->inputs : partition->outputs).items[position];
    PartIndex model = isInput ? port->modelInput : port->modelOutput;
    if (model == PART_NO_INDEX)
      continue;
    partTextPrintf(&text, "%s", shown ? ", " : "");
    if (shown++ == MostPortsShown)
      partTextPrintf(&text, "...");
    else
      partTextPrintf(
          &text, isInput ? "arg %zu is input %u" : "result %zu is output %u",
          position, model);
  }
  if (shown)
    partParagraph(page, 6, 6, "%s", partTextRef(&text).data);
}

static void showPartitions(PartPage *page) {
  const PartReport *report = page->report;
  if (!report->partitions.count)
    return;
  partTextPrintf(&page->text, "\nPartitions\n  %-22s %7s %9s %11s %11s %11s\n",
                 "Function", "Ops", "MACs", "In", "Out", "Constants");
  for (size_t i = 0; i < report->partitions.count && i < MostPartitions; ++i) {
    const PartPartition *partition = &report->partitions.items[i];
    int indent = partition->outer == PART_NO_INDEX ? 0 : 2;
    partTextPrintf(&page->text, "  %*s%-*s %7zu %9s %11s %11s %11s\n", indent,
                   "", 22 - indent, partFitted(page, partition->function, 20),
                   partition->nodes.count,
                   partAmountText(page, partition->multiplyAccumulates),
                   portBytes(page, &partition->inputs, partition->inputBytes),
                   portBytes(page, &partition->outputs, partition->outputBytes),
                   partBytesText(page, (double)partition->constantBytes));
    showModelPorts(page, partition);
    if (partition->budgetBytes)
      partParagraph(page, 6, 6, "peak %s, %s its budget of %s",
                    partBytesText(page, partition->peakBytes),
                    partition->peakBytes > (double)partition->budgetBytes
                        ? "OVER"
                        : "within",
                    partBytesText(page, (double)partition->budgetBytes));
    if (partition->sharedBytes)
      partParagraph(page, 6, 6, "%s of its constants are shared",
                    partBytesText(page, (double)partition->sharedBytes));
  }
  partNoteRest(page, report->partitions.count, MostPartitions);
}

static void showBlocker(PartPage *page, const PartBlocker *blocker) {
  PartText ops = {.arena = page->arena};
  for (size_t i = 0; i < blocker->ops.count; ++i)
    partTextPrintf(&ops, "%s%s", i ? " + " : "", blocker->ops.items[i]);
  partParagraph(page, 2, 18, "%6" PRId64 " %7zu  %s%s",
                blocker->partitionsSaved, blocker->count,
                partTextRef(&ops).data,
                blocker->ops.count > 1 ? " (only together)" : "");
}

// Merges the two sorted lists, and leaves out what would save nothing.
static void showBlockers(PartPage *page, PartIndex backend) {
  const PartBlockers *kinds = &page->report->blockers;
  const PartBlockers *sets = &page->report->blockerSets;
  size_t count = 0;
  for (size_t kind = 0, set = 0; kind < kinds->count || set < sets->count;) {
    bool isSetNext =
        kind == kinds->count ||
        (set < sets->count &&
         sets->items[set].partitionsSaved > kinds->items[kind].partitionsSaved);
    const PartBlocker *blocker =
        isSetNext ? &sets->items[set++] : &kinds->items[kind++];
    if (blocker->backend != backend || blocker->partitionsSaved <= 0)
      continue;
    if (!count) {
      partTextPrintf(&page->text, "\n");
      partParagraph(page, 0, 0,
                    "What to fix first for %s: partitions saved if it "
                    "took the op",
                    backendName(page, backend));
      partTextPrintf(&page->text, "  %6s %7s  Op\n", "Saved", "Count");
    }
    if (count++ < MostBlockers)
      showBlocker(page, blocker);
  }
  partNoteRest(page, count, MostBlockers);
}

// "topk, model.py:12", less what is not known.
static const char *whereIs(PartPage *page, PartIndex node) {
  MlirOperation op = page->report->nodes.items[node].op;
  const char *line = partShortPath(partSourceLine(page->arena, op));
  MlirStringRef name = partOriginOf(op).node;
  return partFormat(page->arena, "%s%s%s", partFitted(page, name, 40),
                    name.length && *line ? ", " : "",
                    *line || name.length ? partFitted(page, partRef(line), 60)
                                         : "no location");
}

static void showProof(PartPage *page, const PartProof *proof) {
  partTextPrintf(&page->text, "\n");
  partParagraph(
      page, 0, 0,
      "Why %s needs %zu partitions%s: a chain of ops leaves it at each of "
      "these",
      backendName(page, proof->backend), proof->partitions,
      page->report->backends.items[proof->backend].hasBudget
          ? " before any cut for memory"
          : "");
  size_t gaps = 0;
  for (size_t i = 0, next = 0; i < proof->chain.count; i = next) {
    const PartProofStep *step = &proof->chain.items[i];
    size_t culprits = 0;
    for (; next < proof->chain.count &&
           proof->chain.items[next].partitionsBefore == step->partitionsBefore;
         ++next)
      if (!page->report->nodes.items[proof->chain.items[next].node]
               .conversion &&
          !culprits++)
        step = &proof->chain.items[next];
    size_t more = (culprits ? culprits : next - i) - 1;
    if (gaps++ >= MostProofSteps)
      continue;
    partParagraph(page, 2, 8, "%4zu. %s (%s)%s", step->partitionsBefore,
                  partOpInfo(page->report->torch,
                             page->report->nodes.items[step->node].op)
                      ->name,
                  whereIs(page, step->node),
                  more ? partFormat(page->arena, ", then %zu more", more) : "");
  }
  partNoteRest(page, gaps, MostProofSteps);
}

static void showRefusals(PartPage *page, PartIndex backend) {
  const PartReport *report = page->report;
  const char *lastAdvice = NULL;
  size_t count = 0, followers = 0;
  bool hasCulprit = false; // such groups come first
  for (size_t i = 0; i < report->refusals.count; ++i) {
    const PartRefusalGroup *group = &report->refusals.items[i];
    if (group->backend != backend || group->conversion == PartConversionBorder)
      continue;
    hasCulprit = hasCulprit || !group->conversion;
    followers += hasCulprit && group->conversion ? group->count : 0;
    if ((hasCulprit && group->conversion) || count++ >= MostRefusals)
      continue;
    if (count == 1) {
      partTextPrintf(&page->text, "\n");
      partParagraph(page, 0, 0, "Left on the host by %s",
                    backendName(page, backend));
    }
    partParagraph(page, 2, 6, "%zu x %s (%s)", group->count, group->op,
                  whereIs(page, group->firstNode));
    partParagraph(page, 6, 6, "%s: %s", partSafeText(page, group->code),
                  partSafeText(page, group->message));
    if (*group->advice && group->advice != lastAdvice)
      partParagraph(page, 6, 6, "%s", group->advice);
    lastAdvice = group->advice;
  }
  partNoteRest(page, count, MostRefusals);
  if (followers)
    partParagraph(page, 2, 2, "%zu x q or dq, which stay with these ops",
                  followers);
}

static void showHostCosts(PartPage *page) {
  const PartReport *report = page->report;
  if (!report->partitions.count || report->hostCosts.count < 2)
    return;
  partTextPrintf(
      &page->text,
      "\nCostliest on the host, in multiply-accumulates or elements\n");
  for (size_t i = 0; i < report->hostCosts.count && i < MostCosts; ++i) {
    const PartHostCost *row = &report->hostCosts.items[i];
    partParagraph(
        page, 2, 12, "%8s  %s (%s)", partAmountText(page, row->cost),
        partOpInfo(report->torch, report->nodes.items[row->node].op)->name,
        whereIs(page, row->node));
  }
}

// What a caller needs in order to feed the partitions integers.
static void showBorder(PartPage *page) {
  const PartReport *report = page->report;
  size_t count = 0, shown = 0;
  for (size_t i = 0; i < report->nodes.count; ++i)
    count += report->nodes.items[i].conversion == PartConversionBorder;
  if (!count)
    return;
  partTextPrintf(&page->text,
                 "\nAt the model's border: %zu x q or dq on the host, and "
                 "nothing to fix\n",
                 count);
  for (size_t i = 0; i < report->links.count; ++i) {
    const PartReportNode *from =
        &report->nodes.items[report->links.items[i].from];
    const PartReportNode *to = &report->nodes.items[report->links.items[i].to];
    bool isInput = from->kind == PartNodeInput;
    const PartReportNode *op = isInput ? to : from;
    PartQuantization quant;
    if (op->conversion == PartConversionBorder &&
        (isInput || to->kind == PartNodeOutput) &&
        partReadScale(report, op->op, &quant) && shown++ < MostBorderPorts)
      partParagraph(page, 2, 6, "%s %u: %s, scale %s, zero point %" PRId64,
                    isInput ? "input" : "output",
                    (isInput ? from : to)->position,
                    partDtypeInfo(quant.dtype)->name,
                    partDoubleText(page->arena, quant.scale), quant.zeroPoint);
  }
  partNoteRest(page, shown, MostBorderPorts);
}

static void showIntegerIo(PartPage *page) {
  const PartReport *report = page->report;
  size_t count = 0;
  for (size_t i = 0; i < report->nodes.count; ++i) {
    const PartReportNode *node = &report->nodes.items[i];
    PartQuantization quant;
    if (!partReadBorder(report, node, &quant))
      continue;
    if (!count)
      partTextPrintf(&page->text, "\nThe model takes and gives integers\n");
    if (count++ < MostBorderPorts)
      partParagraph(
          page, 2, 6, "%s %u of %s: %s, scale %s, zero point %" PRId64,
          node->kind == PartNodeInput ? "input" : "output", node->position,
          partSafeText(page, partSymbolName(node->op)),
          partDtypeInfo(quant.dtype)->name,
          partDoubleText(page->arena, quant.scale), quant.zeroPoint);
  }
  partNoteRest(page, count, MostBorderPorts);
}

static void showOpCounts(PartPage *page) {
  const PartReport *report = page->report;
  partTextPrintf(&page->text, "\nOps by type\n  %-58s %9s %8s\n", "Op",
                 "Delegated", "Host");
  for (size_t i = 0; i < report->opCounts.count && i < MostOpKinds; ++i) {
    const PartOpCount *row = &report->opCounts.items[i];
    partTextPrintf(&page->text, "  %-58s %9zu %8zu\n",
                   partFitted(page, partRef(row->op), 58), row->delegated,
                   row->host);
  }
  partNoteRest(page, report->opCounts.count, MostOpKinds);
  partTextPrintf(&page->text, "  %-58s %9zu %8zu\n", "Total",
                 report->opCount - report->hostOpCount, report->hostOpCount);
}

static void showRewrites(PartPage *page) {
  PartRewriteLog log = page->report->rewrites;
  PartSavings savings = page->report->savings;
  if (log.rows.count)
    partTextPrintf(&page->text, "\nRewritten by optimize\n");
  for (size_t i = 0; i < log.rows.count && i < MostOpKinds; ++i) {
    const PartRewrittenOps *row = &log.rows.items[i];
    MlirStringRef reason = row->change, change = partSplit(&reason, ':');
    partParagraph(page, 2, 6, "%.*s %lld %.*s, first at %.*s%s%.*s",
                  PART_SLICE(change), (long long)row->count,
                  PART_SLICE(row->op), PART_SLICE(row->firstNode),
                  reason.length ? ":" : "", PART_SLICE(reason));
  }
  partNoteRest(page, log.rows.count, MostOpKinds);
  if (!partHasSavings(&savings))
    return;
  partTextPrintf(&page->text, "\nWhat the option optimize may save\n");
  partParagraph(
      page, 2, 2,
      "Of %zu host ops, it can fold or drop %zu, narrow %zu to int32, "
      "and try %zu in other forms.",
      page->report->hostOpCount, savings.foldable, savings.wide,
      savings.replaceable);
  for (PartIndex i = 0; i < page->report->backends.count; ++i) {
    const PartBackendSummary *backend = &page->report->backends.items[i];
    if (backend->savedByOptimize)
      partParagraph(
          page, 2, 2,
          "That may save about %" PRId64 " of the %zu partitions for %s.",
          backend->savedByOptimize, backend->partitions, backendName(page, i));
  }
}

static const char *figureText(PartPage *page, PartFigure figure,
                              int64_t value) {
  if (value < 0)
    return "none";
  if (figure >= PartFigureCrossing)
    return partBytesText(page, (double)value);
  return figure == PartFigureHostWork
             ? partAmountText(page, (double)value)
             : partFormat(page->arena, "%" PRId64, value);
}

static void showChange(PartPage *page, const PartChange *change) {
  const char *from = partSafeText(page, change->from),
             *to = partSafeText(page, change->to);
  const char *move =
      !change->from.data  ? partFormat(page->arena, "new on %s", to)
      : !change->to.data  ? partFormat(page->arena, "gone from %s", from)
      : !strcmp(from, to) ? "still on host, for another reason"
                          : partFormat(page->arena, "%s -> %s", from, to);
  bool isRenamed =
      change->oldName.data && !partSame(change->oldName, change->name);
  const char *line = partShortPath(partSafeText(page, change->location));
  partParagraph(page, 2, 6, "%s: %zu x %s (%s%s%s%s%s)", move, change->count,
                partSafeText(page, change->op),
                partFitted(page, change->name, 40), isRenamed ? ", was " : "",
                isRenamed ? partFitted(page, change->oldName, 40) : "",
                *line ? ", " : "", line);
  if (change->code.data)
    partParagraph(page, 6, 6, "%s%s: %s", change->isOnHost ? "" : "was ",
                  partSafeText(page, change->code),
                  partSafeText(page, change->message));
}

static void showDiff(PartPage *page, const PartDiff *diff) {
  static const char *const Labels[PartFigureCount] = {
      "Partitions",        "Ops on the host", "MACs on the host",
      "Across boundaries", "Highest peak",    "Budget"};
  PartText rows = {.arena = page->arena};
  for (PartFigure i = 0; i < PartFigureCount; ++i)
    if (diff->before[i] != diff->after[i] &&
        (i != PartFigurePeak || (diff->before[i] >= 0 && diff->after[i] >= 0)))
      partTextPrintf(&rows, "  %-18s %10s -> %s\n", Labels[i],
                     figureText(page, i, diff->before[i]),
                     figureText(page, i, diff->after[i]));
  partParagraph(page, 0, 2, "Against %s: %s",
                partFitted(page, partRef(diff->baseline), 56),
                diff->worse.count                    ? "worse"
                : rows.length || diff->changes.count ? "no worse"
                                                     : "no change");
  for (size_t i = 0; i < diff->worse.count; ++i)
    partParagraph(page, 2, 4, "! %s", diff->worse.items[i]);
  partTextAppend(&page->text, partTextRef(&rows));
  if (diff->changes.count)
    partTextPrintf(&page->text, "\n");
  for (size_t i = 0; i < diff->changes.count && i < MostChanges; ++i)
    showChange(page, &diff->changes.items[i]);
  partNoteRest(page, diff->changes.count, MostChanges);
}

static void showPlan(PartPage *page) {
  const PartReport *report = page->report;
  showSummary(page);
  if (report->accuracy)
    partShowAccuracy(page, report->accuracy);
  showPartitions(page);
  for (PartIndex backend = 0; backend < report->backends.count; ++backend) {
    showBlockers(page, backend);
    for (size_t i = 0, shown = 0; i < report->proofs.count; ++i)
      if (report->proofs.items[i].backend == backend && shown++ < MostProofs)
        showProof(page, &report->proofs.items[i]);
    showRefusals(page, backend);
  }
  showHostCosts(page);
  showBorder(page);
  showIntegerIo(page);
  partShowProgram(page);
  showOpCounts(page);
  showRewrites(page);
}

void partViewAsText(const PartReport *report, MlirStringCallback write,
                    void *userData) {
  PartArena arena = {0};
  PartPage page = {report, &arena, {.arena = &arena}};
  if (report->diff)
    showDiff(&page, report->diff);
  else
    showPlan(&page);
  write(partTextRef(&page.text), userData);
  partArenaRelease(&arena);
}
