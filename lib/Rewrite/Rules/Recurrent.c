// LSTM, GRU and plain recurrent layers, unrolled or as loops.
#include "Rewrite/Rules/Rules.h"
#include "Torch/Ops/Table.h"

// `detail` is "lstm", "gru", or the activation of a plain cell.
static bool isKind(const PartRewrite *r, const char *kind) {
  return strcmp(r->detail, kind) == 0;
}

typedef struct Cell {
  MlirValue inputWeight, hiddenWeight, inputBias, hiddenBias, projection;
  MlirValue hidden, memory;
} Cell;

static MlirValue gate(PartRewrite *r, MlirValue gates, int index, int count) {
  PartExtent width =
      partExtentDiv(r, partExtentAt(r, gates, -1), partKnown(count));
  return partAtenNarrow(r, gates, -1, partExtentMul(r, width, partKnown(index)),
                        width);
}

static MlirValue sigmoidGate(PartRewrite *r, MlirValue gates, int index,
                             int count) {
  return partAtenUnary(r, "sigmoid", gate(r, gates, index, count));
}

static void stepLstm(PartRewrite *r, Cell *cell, MlirValue gates) {
  MlirValue news = partAtenMul(r, sigmoidGate(r, gates, 0, 4),
                               partAtenUnary(r, "tanh", gate(r, gates, 2, 4)));
  cell->memory = partAtenAdd(
      r, partAtenMul(r, sigmoidGate(r, gates, 1, 4), cell->memory), news);
  cell->hidden = partAtenMul(r, sigmoidGate(r, gates, 3, 4),
                             partAtenUnary(r, "tanh", cell->memory));
  if (cell->projection.ptr)
    cell->hidden =
        partAtenLinear(r, cell->hidden, cell->projection, (MlirValue){0});
}

static void stepGru(PartRewrite *r, Cell *cell, MlirValue input,
                    MlirValue recurrent) {
  MlirValue gates = partAtenAdd(r, input, recurrent);
  MlirValue reset =
      partAtenMul(r, sigmoidGate(r, gates, 0, 3), gate(r, recurrent, 2, 3));
  MlirValue news =
      partAtenUnary(r, "tanh", partAtenAdd(r, gate(r, input, 2, 3), reset));
  MlirValue kept = partAtenMul(r, partAtenSub(r, cell->hidden, news),
                               sigmoidGate(r, gates, 1, 3));
  cell->hidden = partAtenAdd(r, kept, news);
}

// `input` has been through the input's weights already.
static void step(PartRewrite *r, Cell *cell, MlirValue input) {
  MlirValue recurrent =
      partAtenLinear(r, cell->hidden, cell->hiddenWeight, cell->hiddenBias);
  if (isKind(r, "gru"))
    stepGru(r, cell, input, recurrent);
  else if (isKind(r, "lstm"))
    stepLstm(r, cell, partAtenAdd(r, input, recurrent));
  else
    cell->hidden =
        partAtenUnary(r, r->detail, partAtenAdd(r, input, recurrent));
}

static Cell initialState(PartRewrite *r) {
  if (!isKind(r, "lstm"))
    return (Cell){.hidden = partGiven(&r->call, "hx")};
  PartValues state = partGivenList(r, "hx");
  partRewriteNeeds(r, state.count == 2);
  return (Cell){.hidden = state.items[0], .memory = PART_LAST(&state)};
}

static MlirValue singleCell(PartRewrite *r) {
  Cell cell = initialState(r);
  cell.hiddenWeight = partGiven(&r->call, "w_hh");
  cell.hiddenBias = partGiven(&r->call, "b_hh");
  step(r, &cell,
       partAtenLinear(r, r->self, partGiven(&r->call, "w_ih"),
                      partGiven(&r->call, "b_ih")));
  partRewriteGive(r, 1, cell.memory);
  return cell.hidden;
}

static MlirValue stack(PartRewrite *r, const PartValues *items, int dim) {
  for (size_t i = 0; i < items->count; ++i)
    items->items[i] = partAtenUnsqueeze(r, items->items[i], dim);
  return partAtenCat(r, dim, items->count, items->items);
}

// The two ways to run one direction of one layer. `inputs` have been through
// the input's weights. Both return the hidden state of every step.

static MlirValue looped(PartRewrite *r, Cell *cell, MlirValue inputs, int time,
                        bool runsBackwards) {
  PartExtents shape = partExtentsOf(r, inputs);
  PartExtent steps = partExtentAt(r, inputs, time);
  shape.at[2] = partExtentAt(r, cell->hidden, -1);
  MlirValue states =
      partAtenFull(r, &shape, partAtenInt(r, 0), partAtenDtype(r, inputs));
  MlirValue first[] = {partExtentValue(r, steps), partAtenBool(r, true), states,
                       cell->hidden, cell->memory};
  PartExtent last = partExtentSub(r, steps, partKnown(1));
  if (!partRewriteNeeds(r, shape.rank == 3))
    return (MlirValue){0};
  size_t count = 2U + !!cell->memory.ptr, known = r->constantCount;
  MlirBlock outer = r->builder.block, body = mlirBlockCreate(0, NULL, NULL);
  MlirType types[3];
  PartExtent at = {.value = mlirBlockAddArgument(
                       body, mlirValueGetType(first[0]), r->builder.location)};
  MlirValue *carried[] = {&states, &cell->hidden, &cell->memory};
  for (size_t i = 0; i < count; ++i) {
    types[i] = mlirValueGetType(*carried[i]);
    *carried[i] = mlirBlockAddArgument(body, types[i], r->builder.location);
  }
  MlirOperation loop = partBuildRaw(&r->builder, "torch.prim.Loop", count + 2,
                                    first, count, types, 1);
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(loop, 0), body);
  r->builder.block = body;
  at = runsBackwards ? partExtentSub(r, last, at) : at;
  step(r, cell,
       PART_ATEN(r, "aten.select.int",
                 partAtenReducedType(r, inputs, partDimBit(time), false,
                                     partAtenDtype(r, inputs)),
                 inputs, partAtenInt(r, time), at.value));
  states = PART_ATEN(r, "aten.select_scatter.default", types[0], states,
                     cell->hidden, partAtenInt(r, time), at.value);
  MlirValue next[] = {first[1], states, cell->hidden, cell->memory};
  for (size_t i = 0; i < count; ++i) {
    if (partRewriteNeeds(r, next[i + 1].ptr))
      next[i + 1] = partBuildStaticCast(&r->builder, next[i + 1], types[i]);
    *carried[i] = partResult(loop, (intptr_t)i);
  }
  if (!PART_FAILED(r))
    partBuildRaw(&r->builder, "torch.prim.Loop.condition", count + 1, next, 0,
                 NULL, 0);
  r->builder.block = outer;
  r->constantCount = known;
  return states;
}

static MlirValue unrolled(PartRewrite *r, Cell *cell, MlirValue inputs,
                          int time, bool runsBackwards) {
  int64_t steps = partExtentKnown(r, partExtentAt(r, inputs, time));
  if (!partAtenTableFits(r, steps))
    return (MlirValue){0};
  PartValues states = {PART_NEW(&r->torch->arena, MlirValue, (size_t)steps),
                       (size_t)steps, (size_t)steps};
  for (int64_t i = 0; i < steps && !PART_FAILED(r); ++i) {
    int64_t at = runsBackwards ? steps - 1 - i : i;
    step(r, cell, partAtenSelect(r, inputs, time, at));
    states.items[at] = cell->hidden;
  }
  return PART_FAILED(r) ? (MlirValue){0} : stack(r, &states, time);
}

// The weights and first state of the cell `index`, which has `count` tensors.
static Cell cellAt(PartRewrite *r, const MlirValue *tensors, size_t count,
                   size_t index) {
  Cell cell = initialState(r);
  bool hasBiases = partGivenFlag(&r->call, "has_biases");
  size_t plain = hasBiases ? 4 : 2;
  if (!partRewriteNeeds(r, count == plain ||
                               (count == plain + 1 && isKind(r, "lstm"))))
    return cell;
  tensors += index * count;
  cell.inputWeight = tensors[0];
  cell.hiddenWeight = tensors[1];
  if (hasBiases) {
    cell.inputBias = tensors[2];
    cell.hiddenBias = tensors[3];
  }
  if (count > plain)
    cell.projection = tensors[plain];
  cell.hidden = partAtenSelect(r, cell.hidden, 0, (int64_t)index);
  if (cell.memory.ptr)
    cell.memory = partAtenSelect(r, cell.memory, 0, (int64_t)index);
  return cell;
}

static MlirValue runLayers(PartRewrite *r, bool loops) {
  int time = partGivenFlag(&r->call, "batch_first");
  loops |= !!partExtentAt(r, r->self, time).value.ptr;
  PartValues parameters = partGivenList(r, "params");
  PartValues hiddens = {0}, memories = {0};
  size_t directions = 1U + partGivenFlag(&r->call, "bidirectional");
  int64_t layerCount = partGivenInt(&r->call, "num_layers");
  size_t cells = directions * (size_t)layerCount;
  partRewriteNeeds(r, layerCount > 0 && parameters.count % cells == 0 &&
                          (layerCount == 1 ||
                           partGivenIs(&r->call, "train", false) ||
                           partGivenIs(&r->call, "dropout", 0)));
  MlirValue x = r->self, outputs[2];
  for (size_t i = 0; i < cells && !PART_FAILED(r); ++i) {
    Cell cell = cellAt(r, parameters.items, parameters.count / cells, i);
    outputs[i % directions] = (loops ? looped : unrolled)(
        r, &cell, partAtenLinear(r, x, cell.inputWeight, cell.inputBias), time,
        i % directions);
    PART_PUSH(&r->torch->arena, &hiddens, cell.hidden);
    PART_PUSH(&r->torch->arena, &memories, cell.memory);
    if ((i + 1) % directions == 0)
      x = partAtenCat(r, 2, directions, outputs);
  }
  partRewriteGive(r, 1, stack(r, &hiddens, 0));
  if (isKind(r, "lstm"))
    partRewriteGive(r, 2, stack(r, &memories, 0));
  return x;
}

static MlirValue layers(PartRewrite *r) { return runLayers(r, false); }
static MlirValue layersAsLoops(PartRewrite *r) { return runLayers(r, true); }

PartRule partRuleOfLoops(PartTorch *torch, MlirOperation op) {
  static const void *const Tables[] = {partRecurrentRules, NULL};
  const PartRule *rule = partFindRow(torch, op, Tables, sizeof(PartRule));
  return rule && rule->apply == layers
             ? (PartRule){rule->ops, layersAsLoops, rule->detail}
             : (PartRule){0};
}

const PartRule partRecurrentRules[] = {
    {"lstm.input", layers, "lstm"},
    {"gru.input", layers, "gru"},
    {"rnn_tanh.input", layers, "tanh"},
    {"rnn_relu.input", layers, "relu"},
    {"lstm_cell", singleCell, "lstm"},
    {"gru_cell", singleCell, "gru"},
    {"rnn_tanh_cell", singleCell, "tanh"},
    {"rnn_relu_cell", singleCell, "relu"},
    {0},
};
