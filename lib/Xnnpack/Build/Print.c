// An XNNPACK graph as text.
#include "Arrays/Array.h"
#include "Xnnpack/Build/Graph.h"

// Both lists follow the numbers of their enums.
static const char Types[] = "- f32 f16 int8 - int32 channel_int8 channel_int32 "
                            "channel_int4 dynamic_int8 group_int4";
static const char Kinds[] =
    "NoKind Add FullyConnected Softmax Sigmoid Transpose Clamp Conv Div "
    "ResizeBilinear Pad AvgPool Minimum DepthwiseConv MaxPool Mul Sub Floor "
    "Convert GlobalAvgPool Reshape - Sqrt Ceil Hardswish LeakyRelu Maximum "
    "Negate Square Elu Abs Prelu Concat2 Concat3 Concat4 Slice - BatchMatMul - "
    "ConvTranspose Rsqrt Log Gelu Tanh Exp Sin Copy Cos";

static MlirStringRef wordAt(const char *words, unsigned index) {
  MlirStringRef rest = partRef(words);
  while (index--)
    partSplit(&rest, ' ');
  return partSplit(&rest, ' ');
}

static void printList(const PartInts *list, PartText *out) {
  partTextPrintf(
      out, "%s",
      strchr(partShapeText(out->arena, PartBool, list->count, list->items),
             '['));
}

static void printValue(const PartXnnValue *value, PartText *out) {
  partTextPrintf(out, "  %%%u: %.*s", value->id,
                 PART_SLICE(wordAt(Types, value->type)));
  printList(&value->dims, out);
  if (value->quant && !value->quant->channelScales)
    partTextPrintf(out, " scale %g zero %d", value->quant->scale,
                   (int)value->quant->zeroPoint);
  if (value->isInput || value->isOutput)
    partTextPrintf(out, " %s %u",
                   value->isOutput ? "output"
                   : value->data   ? "constant"
                                   : "input",
                   value->argument);
  partTextPrintf(out, value->producer     ? " = "
                      : value->packed.key ? " packed\n"
                                          : "\n");
}

static void printField(const PartXnnField *field, PartText *out) {
  float number = 0;
  memcpy(&number, &field->bits, sizeof(number));
  partTextPrintf(out, " ");
  if (field->list)
    printList(field->list, out);
  else if (field->isFloat)
    partTextPrintf(out, "%g", number);
  else
    partTextPrintf(out,
                   !field->isId                ? "%u"
                   : field->bits == UINT32_MAX ? "none"
                                               : "%%%u",
                   field->bits);
}

void partXnnPrint(const PartXnnGraph *graph, PartText *out) {
  for (size_t i = 0; i < graph->values.count; ++i)
    if (!graph->values.items[i]->producer)
      printValue(graph->values.items[i], out);
  for (size_t i = 0; i < graph->nodes.count; ++i) {
    const PartXnnNode *node = graph->nodes.items[i];
    printValue(node->output, out);
    partTextAppend(out, wordAt(Kinds, node->kind));
    for (size_t j = 0; j < node->count; ++j)
      printField(&node->fields[j], out);
    partTextPrintf(out, node->isClamped ? " clamp %g %g\n" : "\n", node->low,
                   node->high);
  }
}
