// A block of the right operand is packed into panels that are two vectors wide.
// A kernel then keeps the sums of six rows by one panel in registers.
#include "Eval/Tensors/Product.h"

enum {
  TileRows = 6,
  BlockColumns = 128,
  BlockDepthBytes = 2048,
  BlockRows = 64 * TileRows
};

// `tile` has the pointers and sizes of the part of a product that `panel` is
// for.
typedef void Kernel(const PartMatrixProduct *tile, const void *panel);

// NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types.
#define KERNEL(name, Type, bytes)                                              \
  static void name(const PartMatrixProduct *t, const void *panel) {            \
    typedef Type Vector                                                        \
        __attribute__((vector_size(bytes), aligned(4), may_alias));            \
    const Vector *right = panel;                                               \
    const Type *left[TileRows];                                                \
    Vector sums[TileRows][2] = {{{0}}};                                        \
    for (int i = 0; i < TileRows; ++i)                                         \
      left[i] =                                                                \
          (const Type *)t->left + ((i < t->rows ? i : 0) * t->leftRowStep);    \
    for (int64_t k = 0, at = 0; k < t->depth; ++k, at += t->leftStep)          \
      _Pragma("GCC unroll 6") for (int i = 0; i < TileRows; ++i) {             \
        sums[i][0] += left[i][at] * right[2 * k];                              \
        sums[i][1] += left[i][at] * right[(2 * k) + 1];                        \
      }                                                                        \
    bool isWhole =                                                             \
        t->outStep == 1 && t->columns * sizeof(Type) == sizeof(*sums);         \
    _Pragma("GCC unroll 6") for (int i = 0; i < TileRows; ++i) {               \
      Type *out = (Type *)t->out + ((i < t->rows ? i : 0) * t->outRowStep);    \
      if (i < t->rows && isWhole) {                                            \
        ((Vector *)out)[0] += sums[i][0];                                      \
        ((Vector *)out)[1] += sums[i][1];                                      \
      } else if (i < t->rows) {                                                \
        Vector row[] = {sums[i][0], sums[i][1]};                               \
        for (int64_t j = 0; j < t->columns; ++j)                               \
          out[j * t->outStep] += ((const Type *)row)[j];                       \
      }                                                                        \
    }                                                                          \
  }

#define PACK(name, Type)                                                       \
  static void name(const PartMatrixProduct *t, int64_t width, Type *panel) {   \
    bool isRun = t->columns == width;                                          \
    for (int64_t j = 1; j < t->columns; ++j)                                   \
      isRun &= t->places[j] == t->places[0] + j;                               \
    if (t->columns < width)                                                    \
      memset(panel, 0, (size_t)(t->depth * width) * sizeof(Type));             \
    for (int64_t k = 0; k < t->depth; ++k, panel += width) {                   \
      const Type *row = (const Type *)t->right + t->depths[k];                 \
      for (int64_t j = 0; isRun && j < width; j += 4)                          \
        memcpy(panel + j, row + t->places[0] + j, 4 * sizeof(Type));           \
      for (int64_t j = 0; !isRun && j < t->columns; ++j)                       \
        panel[j] = row[t->places[j]];                                          \
    }                                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

PACK(packNarrow, uint32_t)
PACK(packWide, uint64_t)
KERNEL(multiplyFloats, float, 16)
KERNEL(multiplyDoubles, double, 16)
KERNEL(multiplyIntegers, uint64_t, 16)
#ifdef __x86_64__
__attribute__((target("avx2,fma"))) KERNEL(multiplyWithAvx2, float, 32)
    __attribute__((target("avx512f"))) KERNEL(multiplyWithAvx512, float, 64)
#endif

        static Kernel *chooseKernel(PartDtype work, int64_t *outWidth) {
  *outWidth = work == PartFloat32 ? 8 : 4;
  if (work != PartFloat32)
    return work == PartFloat64 ? multiplyDoubles : multiplyIntegers;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f"))
    return *outWidth = 32, multiplyWithAvx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return *outWidth = 16, multiplyWithAvx2;
#endif
  return multiplyFloats;
}

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

// Gives the part of `p` from these places on, with at most these sizes.
static inline PartMatrixProduct partOf(const PartMatrixProduct *p, int64_t row,
                                       int64_t rows, int64_t column,
                                       int64_t columns) {
  int64_t bytes = p->work == PartFloat32 ? 4 : 8;
  PartMatrixProduct part = *p;
  part.rows = least(rows, p->rows - row);
  part.columns = least(columns, p->columns - column);
  part.left += row * p->leftRowStep * bytes;
  part.places += column;
  part.out += ((row * p->outRowStep) + (column * p->outStep)) * bytes;
  return part;
}

static void multiplyBlock(void *block) {
  _Alignas(64)
      uint64_t panels[BlockColumns][BlockDepthBytes / sizeof(uint64_t)];
  PartMatrixProduct p = *(const PartMatrixProduct *)block;
  int64_t width = 0, bytes = partDtypeInfo(p.work)->bytes;
  Kernel *kernel = chooseKernel(p.work, &width);
  for (int64_t left = p.depth; left > 0; left -= p.depth) {
    p.depth = least(left, BlockDepthBytes / bytes);
    for (int64_t column = 0; column < p.columns; column += width) {
      PartMatrixProduct tile = partOf(&p, 0, 0, column, width);
      void *panel = (char *)panels + (column * p.depth * bytes);
      if (p.work == PartFloat32)
        packNarrow(&tile, width, panel);
      else
        packWide(&tile, width, panel);
    }
    for (int64_t row = 0; row < p.rows; row += TileRows)
      for (int64_t column = 0; column < p.columns; column += width) {
        PartMatrixProduct tile = partOf(&p, row, TileRows, column, width);
        kernel(&tile, (char *)panels + (column * p.depth * bytes));
      }
    p.left += p.depth * p.leftStep * bytes;
    p.depths += p.depth;
  }
}

void partEvalMultiply(PartEvalCall *c, PartTasks *tasks,
                      const PartMatrixProduct *p, int64_t count) {
  if (!partEvalSpend(c,
                     (double)p->rows * (double)p->depth * (double)p->columns))
    return;
  for (int64_t column = 0; column < p->columns; column += BlockColumns)
    for (int64_t row = 0; row < p->rows; row += BlockRows) {
      PartMatrixProduct *block = PART_NEW(&c->scratch, PartMatrixProduct, 1);
      *block = partOf(p, row, BlockRows, column, BlockColumns);
      partTasksAdd(tasks,
                   partTaskSize((double)p->rows * (double)p->depth *
                                (double)p->columns * (double)count),
                   multiplyBlock, block);
    }
}

const int64_t *partEvalOffsets(PartEvalCall *c, const PartInts *shape,
                               const PartInts *strides) {
  PartView offsets = partEvalNew(c, PartInt64, *shape);
  int64_t *items = (int64_t *)offsets.bytes, count = 1;
  if (PART_FAILED(c) || !partViewCount(&offsets))
    return items;
  items[0] = 0;
  for (int dim = shape->count - 1; dim >= 0; count *= shape->items[dim--])
    for (int64_t i = count; i < count * shape->items[dim]; ++i)
      items[i] = items[i - count] + strides->items[dim];
  return items;
}
