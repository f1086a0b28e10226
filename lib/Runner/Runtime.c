// What compiled code calls for strided copies and for rounding to bf16. MLIR
// has these only in libraries that load all of the shared libLLVM.
#include <math.h>
#include <stdint.h>
#include <string.h>

typedef struct Buffer {
  char *allocated, *aligned;
  int64_t offset;
  int64_t sizesAndStrides[]; // `rank` of each, in elements
} Buffer;

typedef struct UnrankedBuffer {
  int64_t rank;
  Buffer *buffer;
} UnrankedBuffer;

static void copyFrom(int64_t dim, int64_t rank, int64_t width,
                     const int64_t *source, const char *from,
                     const int64_t *target, char *to) {
  if (dim == rank) {
    memcpy(to, from, (size_t)width);
    return;
  }
  for (int64_t i = 0; i < source[dim]; ++i)
    copyFrom(dim + 1, rank, width, source,
             from + i * source[rank + dim] * width, target,
             to + i * target[rank + dim] * width);
}

void memrefCopy(int64_t width, const UnrankedBuffer *source,
                const UnrankedBuffer *target) {
  const Buffer *from = source->buffer, *to = target->buffer;
  copyFrom(0, source->rank, width, from->sizesAndStrides,
           from->aligned + from->offset * width, to->sizesAndStrides,
           to->aligned + to->offset * width);
}

// A bf16 is returned in the low half of a float's register.
float truncateFloatToBrain(float value) __asm__("__truncsfbf2");
float truncateFloatToBrain(float value) {
  enum { QuietBit = 0x40 };
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  uint32_t high = bits >> 16;
  bits = isnan(value) ? high | QuietBit : (bits + 0x7FFF + (high & 1)) >> 16;
  memcpy(&value, &bits, sizeof(bits));
  return value;
}

// It rounds twice, as PyTorch does.
float truncateDoubleToBrain(double value) __asm__("__truncdfbf2");
float truncateDoubleToBrain(double value) {
  return truncateFloatToBrain((float)value);
}
