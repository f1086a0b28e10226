// LSTM, GRU and plain recurrent layers, unrolled over a known number of steps.
#include "Rewrite/Rules/Rules.h"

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

// One direction of one layer; returns the hidden state of every step.
static MlirValue sweep(PartRewrite *r, Cell *cell, MlirValue x,
                       bool runsBackwards) {
  int time = partGivenFlag(&r->call, "batch_first");
  int64_t steps = partExtentKnown(r, partExtentAt(r, x, time));
  MlirValue inputs = partAtenLinear(r, x, cell->inputWeight, cell->inputBias);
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

static MlirValue layers(PartRewrite *r) {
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
    outputs[i % directions] = sweep(r, &cell, x, i % directions);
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
