// Sliding windows: taking them out of a tensor, and adding them back up.
#include "Rewrite/Rules/Rules.h"

// Along one dimension.
typedef struct Windows {
  int64_t size, dilation, stride;
} Windows;

static PartExtent windowCount(PartRewrite *r, Windows windows,
                              PartExtent length) {
  PartExtent reach = partKnown((windows.dilation * (windows.size - 1)) + 1);
  PartExtent room = partExtentSub(r, length, reach);
  return partExtentAdd(r, partExtentDiv(r, room, partKnown(windows.stride)),
                       partKnown(1));
}

// The position of each item of each window, with a row for each window.
static MlirValue positions(PartRewrite *r, Windows windows, PartExtent count) {
  MlirValue starts = partAtenWith(r, "mul", partAtenIota(r, count, PartInt32),
                                  (double)windows.stride);
  MlirValue offsets = partAtenIota(r, partKnown(windows.size), PartInt32);
  return partAtenAdd(r, partAtenUnsqueeze(r, starts, 1),
                     partAtenWith(r, "mul", offsets, (double)windows.dilation));
}

// Replaces `dim` by two: which window, then where in it.
static MlirValue windowsOf(PartRewrite *r, MlirValue x, int dim,
                           Windows windows) {
  PartExtents shape = partExtentsOf(r, x);
  dim = partCheckDim(&r->call, dim, shape.rank);
  PartExtent count = windowCount(r, windows, shape.at[dim]);
  shape.at[dim] = count;
  partExtentsInsert(r, &shape, dim + 1, partKnown(windows.size));
  if (windows.dilation == 1 && windows.stride == windows.size)
    x = partAtenNarrow(r, x, dim, partKnown(0),
                       partExtentMul(r, count, partKnown(windows.size)));
  else
    x = partAtenIndexSelect(
        r, x, dim, partAtenFlatten(r, positions(r, windows, count), 0, 2));
  return partAtenView(r, x, &shape);
}

static MlirValue unfold(PartRewrite *r) {
  int rank = partAtenRank(r, r->self),
      dim = partGivenDim(&r->call, "dimension", rank);
  Windows windows = {partGivenInt(&r->call, "size"), 1,
                     partGivenInt(&r->call, "step")};
  if (!rank)
    return partAtenNarrow(r, partAtenUnsqueeze(r, r->self, 0), 0, partKnown(0),
                          partKnown(windows.size));
  return partAtenMoveDim(r, windowsOf(r, r->self, dim, windows), dim + 1, -1);
}

static Windows imageWindows(PartRewrite *r, int axis) {
  return (Windows){
      partGivenIntsFor(&r->call, "kernel_size", 2, 0, 0).items[axis],
      partGivenIntsFor(&r->call, "dilation", 2, 1, 1).items[axis],
      partGivenIntsFor(&r->call, "stride", 2, 1, 1).items[axis]};
}

static MlirValue imageToColumns(PartRewrite *r) {
  PartInts padding = partGivenIntsFor(&r->call, "padding", 2, 0, 0);
  PartExtent top = partKnown(padding.items[0]);
  PartExtent left = partKnown(padding.items[1]);
  int channel = partAtenRank(r, r->self) - 3;
  MlirValue x = partAtenPad(r, r->self, PART_EXTENTS(left, left, top, top),
                            (MlirValue){0});
  partRewriteNeeds(r, channel == 0 || channel == 1);
  for (int axis = 1; axis >= 0; --axis)
    x = windowsOf(r, x, channel + 1 + axis, imageWindows(r, axis));
  x = partAtenPermute(
      r, x, channel ? &PART_INTS(0, 1, 3, 5, 2, 4) : &PART_INTS(0, 2, 4, 1, 3));
  x = partAtenFlatten(r, x, channel + 3, channel + 5);
  return partAtenFlatten(r, x, channel, channel + 3);
}

MlirValue partAtenOverlap(PartRewrite *r, MlirValue windows, int64_t stride) {
  int64_t size = partExtentKnown(r, partExtentAt(r, windows, -1));
  if (!partAtenTableFits(r, size) || !partAtenTableFits(r, stride))
    return windows;
  // Each stride of a window is added to the sum some rows further down.
  int64_t rows = (size + stride - 1) / stride;
  MlirValue sum = {0};
  for (int64_t i = 0; i < rows && !PART_FAILED(r); ++i) {
    int64_t width = i + 1 < rows ? stride : size - (i * stride);
    MlirValue term = partAtenPad(
        r,
        partAtenNarrow(r, windows, -1, partKnown(i * stride), partKnown(width)),
        PART_EXTENTS(partKnown(0), partKnown(stride - width), partKnown(i),
                     partKnown(rows - 1 - i)),
        (MlirValue){0});
    sum = i ? partAtenAdd(r, sum, term) : term;
  }
  int rank = partAtenRank(r, windows);
  return partAtenFlatten(r, sum, rank - 2, rank);
}

// Makes one axis of the image from the last two dimensions.
static MlirValue addWindows(PartRewrite *r, MlirValue x, int axis) {
  Windows windows = imageWindows(r, axis);
  int rank = partAtenRank(r, x);
  if (windows.dilation > 1) {
    x = partAtenPad(r, partAtenUnsqueeze(r, x, -1),
                    PART_EXTENTS(partKnown(0), partKnown(windows.dilation - 1)),
                    (MlirValue){0});
    x = partAtenFlatten(r, x, rank - 1, rank + 1);
  }
  x = partAtenOverlap(r, x, windows.stride);
  int64_t padding = partGivenIntsFor(&r->call, "padding", 2, 0, 0).items[axis];
  PartExtent end = partExtentAdd(r, partGivenExtents(r, "output_size").at[axis],
                                 partKnown(padding));
  return partAtenPad(
      r, x,
      PART_EXTENTS(partKnown(-padding),
                   partExtentSub(r, end, partExtentAt(r, x, -1))),
      (MlirValue){0});
}

static MlirValue columnsToImage(PartRewrite *r) {
  PartExtents size = partGivenExtents(r, "output_size");
  PartInts padding = partGivenIntsFor(&r->call, "padding", 2, 0, 0);
  PartExtents from = partExtentsOf(r, r->self);
  PartExtents image = partExtentsBetween(r, &from, 0, from.rank - 2);
  Windows windows[] = {imageWindows(r, 0), imageWindows(r, 1)};
  partExtentsAppend(
      r, &image,
      partExtentDiv(r, partExtentAt(r, r->self, -2),
                    partKnown(windows[0].size * windows[1].size)));
  if (!partRewriteNeeds(r, size.rank == 2 && image.rank <= 2))
    return (MlirValue){0};
  // The columns have the kernel's two dimensions, then the windows' two.
  PartExtents columns = {
      1, {partExtentsProduct(r, &image, partDimRange(0, image.rank))}};
  for (int axis = 0; axis < 2; ++axis) {
    PartExtent length =
        partExtentAdd(r, size.at[axis], partKnown(2 * padding.items[axis]));
    partExtentsInsert(r, &columns, 1 + axis, partKnown(windows[axis].size));
    partExtentsAppend(r, &columns, windowCount(r, windows[axis], length));
    partExtentsAppend(r, &image, size.at[axis]);
  }
  MlirValue x = partAtenView(r, r->self, &columns);
  x = addWindows(r, partAtenPermute(r, x, &PART_INTS(0, 2, 4, 3, 1)), 0);
  x = addWindows(r, partAtenTranspose(r, x, 1, 3), 1);
  return partAtenView(r, x, &image);
}

const PartRule partWindowRules[] = {
    {"unfold", unfold, NULL},
    {"im2col", imageToColumns, NULL},
    {"col2im", columnsToImage, NULL},
    {0},
};
