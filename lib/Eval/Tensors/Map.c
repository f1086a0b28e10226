// The loop over broadcast tensors of any dtypes and strides. It converts a
// chunk at a time, so that a function needs only one loop for each work dtype.
#include "Eval/Tensors/View.h"

enum { Chunk = 512, WorkDtypes = 3 };

PartDtype partWorkDtype(PartDtype dtype) {
  return !partIsFloat(dtype)    ? PartInt64
         : dtype == PartFloat64 ? PartFloat64
                                : PartFloat32;
}

typedef void Copy(void *to, int64_t toStep, const void *from, int64_t fromStep,
                  int64_t count);

static float fromBrain(uint16_t bits) {
  return (union {
           uint32_t bits;
           float value;
         }){(uint32_t)bits << 16}
      .value;
}

static double fromHalf(uint16_t bits) {
  return partLoadNumber(PartFloat16, (const char *)&bits);
}

static uint16_t toBits(PartDtype dtype, double value) {
  uint16_t bits = 0;
  partStoreNumber(dtype, (char *)&bits, value);
  return bits;
}

// NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types.
#define COPY(name, To, From, value)                                            \
  static void name(void *to, int64_t toStep, const void *from,                 \
                   int64_t fromStep, int64_t count) {                          \
    From x = *(const From *)from;                                              \
    for (int64_t i = 0; !fromStep && i < count; ++i)                           \
      ((To *)to)[i * toStep] = (To)(value);                                    \
    for (int64_t i = 0; fromStep && i < count; ++i) {                          \
      x = ((const From *)from)[i * fromStep];                                  \
      ((To *)to)[i * toStep] = (To)(value);                                    \
    }                                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define WHOLE(x)                                                               \
  _Generic((x),                                                                \
      float: partWhole((double)(x)),                                           \
      double: partWhole((double)(x)),                                          \
      default: (x))

// Each dtype has its C type, and how an element `x` is read and written.
#define DTYPES(X)                                                              \
  X(Bool, uint8_t, x != 0, x != 0)                                             \
  X(UInt8, uint8_t, x, WHOLE(x))                                               \
  X(Int8, int8_t, x, WHOLE(x))                                                 \
  X(Int16, int16_t, x, WHOLE(x))                                               \
  X(Int32, int32_t, x, WHOLE(x))                                               \
  X(Int64, int64_t, x, WHOLE(x))                                               \
  X(UInt16, uint16_t, x, WHOLE(x))                                             \
  X(UInt32, uint32_t, x, WHOLE(x))                                             \
  X(Float16, uint16_t, fromHalf(x), toBits(PartFloat16, (float)x))             \
  X(BFloat16, uint16_t, fromBrain(x), toBits(PartBFloat16, (float)x))          \
  X(Float32, float, x, x)                                                      \
  X(Float64, double, x, x)

#define DEFINE(name, Type, read, written)                                      \
  COPY(loadSingle##name, float, Type, read)                                    \
  COPY(loadDouble##name, double, Type, read)                                   \
  COPY(loadWhole##name, int64_t, Type, WHOLE(read))                            \
  COPY(storeSingle##name, Type, float, written)                                \
  COPY(storeDouble##name, Type, double, written)                               \
  COPY(storeWhole##name, Type, int64_t, written)
#define ROW(name, ...)                                                         \
  [Part##name] = {{loadSingle##name, loadDouble##name, loadWhole##name},       \
                  {storeSingle##name, storeDouble##name, storeWhole##name}},

// NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number.
DTYPES(DEFINE)
static const struct {
  Copy *load[WorkDtypes], *store[WorkDtypes];
} Converters[PartDtypeCount] = {DTYPES(ROW)};

COPY(move1, uint8_t, uint8_t, x)
COPY(move2, uint16_t, uint16_t, x)
COPY(move4, uint32_t, uint32_t, x)
COPY(move8, uint64_t, uint64_t, x)
static Copy *const Moves[] = {
    [1] = move1, [2] = move2, [4] = move4, [8] = move8};

// The result is the first of the views, and all have its shape.
typedef struct Job {
  PartView views[PartMostInputs + 1];
  int count, work;
  PartDtype dtype; // of the work
  PartLoop *loop;
  int64_t chunks[PartMostInputs + 1][Chunk];
} Job;

// Joins the dimensions that every view can step through as one. They are left
// in reverse order, and there is at least one.
static PartInts mergeDims(Job *job) {
  PartInts shape = PART_INTS(1);
  const PartInts *old = &job->views[0].shape;
  PartInts strides[PartMostInputs + 1] = {{0}};
  for (int dim = old->count - 1, last = 0; dim >= 0; --dim) {
    bool joins = true, isFirst = shape.items[last] == 1;
    if (old->items[dim] == 1)
      continue;
    for (int i = 0; i < job->count; ++i)
      joins &= job->views[i].strides.items[dim] ==
               strides[i].items[last] * shape.items[last];
    last += !joins && !isFirst;
    for (int i = 0; i < job->count && (isFirst || !joins); ++i)
      strides[i].items[last] = job->views[i].strides.items[dim];
    shape.items[last] = old->items[dim] * (joins ? shape.items[last] : 1);
    shape.count = last + 1;
  }
  for (int i = 0; i < job->count; ++i)
    job->views[i].strides = strides[i];
  return shape;
}

// `filled` has the element that each input's chunk is known to repeat.
static void runChunk(Job *job, char *const *at, int64_t count,
                     const char **filled) {
  const void *inputs[PartMostInputs] = {0};
  const PartView *out = job->views;
  for (int i = 1; i < job->count; ++i) {
    const PartView *x = &job->views[i];
    int64_t step = x->strides.items[0];
    bool isReady = x->dtype == job->dtype && step == 1;
    if (!isReady && (step || filled[i] != at[i]))
      Converters[x->dtype].load[job->work](job->chunks[i], 1, at[i], step,
                                           count);
    filled[i] = at[i];
    inputs[i - 1] = isReady ? (void *)at[i] : job->chunks[i];
  }
  bool isDirect =
      job->loop && out->dtype == job->dtype && out->strides.items[0] == 1;
  if (job->loop)
    job->loop(isDirect ? (void *)at[0] : job->chunks[0], inputs, count);
  if (!isDirect)
    Converters[out->dtype].store[job->work](
        at[0], out->strides.items[0], job->loop ? job->chunks[0] : inputs[0], 1,
        count);
}

PartView partEvalExpand(PartEvalCall *c, PartView x, PartInts shape) {
  PartInts strides = {.count = shape.count};
  // An assignment may drop leading sizes of one.
  for (int old = 0, dim = shape.count - x.shape.count; old < x.shape.count;
       ++old, ++dim)
    if (x.shape.items[old] != 1 &&
        PART_EVAL_FITS(c, dim >= 0 && x.shape.items[old] == shape.items[dim]))
      strides.items[dim] = x.strides.items[old];
  x.shape = shape;
  x.strides = strides;
  return x;
}

void partEvalMap(PartEvalCall *c, PartView out, PartLoop *loop, PartDtype work,
                 int count, const PartView *inputs) {
  Job job;
  job.views[0] = out;
  job.count = count + 1;
  job.work = work == PartFloat32 ? 0 : work == PartFloat64 ? 1 : 2;
  job.dtype = work;
  job.loop = loop;
  int64_t widths[PartMostInputs + 1] = {partDtypeInfo(out.dtype)->bytes};
  Copy *move = !loop && inputs->dtype == out.dtype &&
                       widths[0] < (int64_t)PART_COUNT(Moves)
                   ? Moves[widths[0]]
                   : NULL;
  for (int i = 0; i <= count; ++i) {
    if (i)
      job.views[i] = partEvalExpand(c, inputs[i - 1], out.shape);
    const PartDtypeInfo *info = partDtypeInfo(job.views[i].dtype);
    widths[i] = info->bytes;
    PART_EVAL_NEEDS(c, move || Converters[job.views[i].dtype].load[0],
                    "there is no arithmetic in %s", info->name);
  }
  if (PART_FAILED(c) || !partViewCount(&out))
    return;
  PartInts shape = mergeDims(&job), place = {0};
  int64_t length = shape.items[0], offsets[PartMostInputs + 1] = {0};
  const char *filled[PartMostInputs + 1] = {0};
  for (int dim = 0; dim < shape.count;) {
    for (int64_t done = 0; done < length; done += move ? length : Chunk) {
      char *at[PartMostInputs + 1] = {0};
      for (int i = 0; i <= count; ++i)
        at[i] =
            job.views[i].bytes +
            ((offsets[i] + (done * job.views[i].strides.items[0])) * widths[i]);
      if (move)
        move(at[0], job.views[0].strides.items[0], at[1],
             job.views[1].strides.items[0], length);
      else
        runChunk(&job, at, length - done < Chunk ? length - done : Chunk,
                 filled);
    }
    for (dim = 1; dim < shape.count; ++dim) {
      bool wraps = ++place.items[dim] == shape.items[dim];
      for (int i = 0; i <= count; ++i)
        offsets[i] += job.views[i].strides.items[dim] *
                      (wraps ? 1 - shape.items[dim] : 1);
      if (!wraps)
        break;
      place.items[dim] = 0;
    }
  }
}
