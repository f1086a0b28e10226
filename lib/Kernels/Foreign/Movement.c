// TOSA's ops that move data, in ATen.
#include "Kernels/Foreign/Foreign.h"

#define IN(index) partForeignInput(r, index)

static PartExtents resultShape(PartRewrite *r) {
  PartExtents shape = {0};
  for (int dim = 0; dim < r->result->rank; ++dim)
    partExtentsAppend(r, &shape, partKnown(r->result->sizes[dim]));
  partRewriteNeeds(r, r->result->elements != PartDynamic);
  return shape;
}

// Reads an operand that is a shape, with `each` items for each dimension.
static PartInts shapeOperand(PartRewrite *r, intptr_t index, int each) {
  PartInts items = partTosaReadShape(partOperand(r->op, index));
  partRewriteNeeds(r, items.count == each * r->result->rank);
  return items;
}

// A cast that is left by a converter changes only whether integers have a sign.
static MlirValue reshape(PartRewrite *r) {
  PartExtents shape = resultShape(r);
  return partAtenView(r, IN(0), &shape);
}

static MlirValue concatenate(PartRewrite *r) {
  PartValues inputs = {0};
  for (intptr_t i = 0; partOperand(r->op, i).ptr; ++i)
    PART_PUSH(&r->torch->arena, &inputs, IN(i));
  return partAtenCat(r, (int)partForeignInt(r, "axis"), inputs.count,
                     inputs.items);
}

// The fill may be known only at run time.
static MlirValue pad(PartRewrite *r) {
  PartInts amounts = shapeOperand(r, 1, 2);
  MlirValue x = IN(0), fill = IN(2);
  for (int dim = 0; dim < r->result->rank; ++dim) {
    PartExtents shape = partExtentsOf(r, x);
    for (int side = 0; side < 2; ++side) {
      shape.at[dim] = partKnown(amounts.items[(2 * dim) + side]);
      if (!shape.at[dim].known)
        continue;
      MlirValue edge = partAtenExpand(r, fill, &shape);
      x = partAtenCat(r, dim, PART_VALUES(side ? x : edge, side ? edge : x));
    }
  }
  return x;
}

static MlirValue reverse(PartRewrite *r) {
  return partAtenFlip(r, IN(0), (int)partForeignInt(r, "axis"));
}

static MlirValue slice(PartRewrite *r) {
  PartInts start = shapeOperand(r, 1, 1);
  PartExtents shape = resultShape(r);
  MlirValue x = IN(0);
  for (int dim = 0; dim < shape.rank; ++dim)
    x = partAtenNarrow(r, x, dim, partKnown(start.items[dim]), shape.at[dim]);
  return x;
}

static MlirValue tile(PartRewrite *r) {
  PartInts multiples = shapeOperand(r, 1, 1);
  PartExtents shape = resultShape(r);
  return PART_ATEN(r, "aten.repeat.default",
                   partExtentsType(r, &shape, r->result->dtype), IN(0),
                   partAtenInts(r, &multiples));
}

static MlirValue transpose(PartRewrite *r) {
  PartInts order = partForeignInts(r, "perms");
  return partAtenPermute(r, IN(0), &order);
}

// Both take one index for all channels of a row.
static MlirValue gatherOrScatter(PartRewrite *r) {
  bool scatters = partOperand(r->op, 2).ptr;
  PartExtents shape = resultShape(r);
  MlirType type = partExtentsType(r, &shape, r->result->dtype);
  MlirValue index = partAtenUnsqueeze(r, partAtenCast(r, IN(1), PartInt64), 2);
  shape.at[1] = partExtentAt(r, index, 1);
  return PART_ATEN(r, r->detail, type, IN(0), partAtenInt(r, 1),
                   partAtenExpand(r, index, &shape),
                   scatters ? IN(2) : (MlirValue){0});
}

const PartRule partForeignMovement[] = {
    {"tosa.reshape builtin.unrealized_conversion_cast", reshape, NULL},
    {"tosa.concat", concatenate, NULL},
    {"tosa.pad", pad, NULL},
    {"tosa.reverse", reverse, NULL},
    {"tosa.slice", slice, NULL},
    {"tosa.tile", tile, NULL},
    {"tosa.transpose", transpose, NULL},
    {"tosa.gather", gatherOrScatter, "aten.gather.default"},
    {"tosa.scatter", gatherOrScatter, "aten.scatter.src"},
    {0},
};
