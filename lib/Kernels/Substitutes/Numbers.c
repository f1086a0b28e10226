// Arithmetic on sizes and other numbers that ExecuTorch has no kernel for.
// Its kernels take any mix of ints and floats, so any overload will do.
#include "Kernels/Substitutes/Families.h"

static MlirValue other(PartRewrite *r) { return partOperand(r->op, 1); }

static bool isInt(PartRewrite *r, MlirValue value) {
  return partTypeOf(r->torch, value)->kind != PartTypeFloat;
}

static MlirValue notEqual(PartRewrite *r) {
  MlirValue equal = PART_ATEN(r, "aten.eq.int", r->result->type, r->self,
                              other(r).ptr ? other(r) : partAtenInt(r, 0));
  return PART_ATEN(r, "aten.__not__.default", r->result->type, equal);
}

// The kernels that round take only floats.
static MlirValue roundInteger(PartRewrite *r) {
  partRewriteNeeds(r, partTypeOf(r->torch, r->self)->kind == PartTypeInt);
  return r->self;
}

static MlirValue roundDown(PartRewrite *r) {
  if (isInt(r, r->self))
    return r->self;
  MlirValue negated =
      PART_ATEN(r, "aten.neg.float", mlirValueGetType(r->self), r->self);
  MlirValue above = PART_ATEN(r, "aten.ceil.float", r->result->type, negated);
  return PART_ATEN(r, "aten.neg.int", r->result->type, above);
}

// The kernel gives it the dividend's sign.
static MlirValue flooredRemainder(PartRewrite *r) {
  MlirType type = r->result->type;
  MlirValue times = PART_ATEN(r, "aten.floordiv.int", type, r->self, other(r));
  return PART_ATEN(r, "aten.sub.int", type, r->self,
                   PART_ATEN(r, "aten.mul.int", type, times, other(r)));
}

static MlirValue asTensor(PartRewrite *r, MlirValue number) {
  PartTypeKind kind = r->result->kind;
  return partAtenAsTensor(r, number,
                          kind == PartTypeBool  ? PartBool
                          : kind == PartTypeInt ? PartInt64
                                                : PartFloat64);
}

// By the op `detail` on tensors of one element.
static MlirValue throughTensors(PartRewrite *r) {
  MlirValue a = asTensor(r, r->self);
  MlirValue tensor =
      other(r).ptr ? partAtenBinary(r, r->detail, a, asTensor(r, other(r)))
                   : partAtenUnary(r, r->detail, a);
  return PART_ATEN(r, "aten._local_scalar_dense.default", r->result->type,
                   tensor);
}

static MlirValue extreme(PartRewrite *r) {
  partRewriteNeeds(r,
                   other(r).ptr && !(isInt(r, r->self) && isInt(r, other(r))));
  return throughTensors(r);
}

static MlirValue toInteger(PartRewrite *r) {
  return partTypeOf(r->torch, r->self)->kind == PartTypeBool
             ? PART_ATEN(r, "aten._local_scalar_dense.default", r->result->type,
                         asTensor(r, r->self))
             : roundInteger(r);
}

static MlirValue shift(PartRewrite *r) {
  MlirValue factor = PART_ATEN(r, "aten.pow.int_to_int", r->result->type,
                               partAtenInt(r, 2), other(r));
  return PART_ATEN(r, r->detail, r->result->type, r->self, factor);
}

MlirValue partConvertThenRead(PartRewrite *r) {
  PartDtypeKind kind = partDtypeInfo(partAtenDtype(r, r->self))->kind;
  MlirValue tensor = asTensor(r, r->self);
  partRewriteNeeds(r,
                   r->result->kind != PartTypeNumber &&
                       partDtypeInfo(partAtenDtype(r, tensor))->kind != kind);
  return PART_ATEN(r, "aten._local_scalar_dense.default", r->result->type,
                   tensor);
}

const PartRule partNumberSubstitutes[] = {
    {"ne Bool", notEqual, NULL},
    {"ceil round", roundInteger, NULL},
    {"Int", toInteger, NULL},
    {"floor", roundDown, NULL},
    {"remainder", flooredRemainder, NULL},
    {"pow", throughTensors, "pow"},
    {"sqrt", throughTensors, "sqrt"},
    {"abs", throughTensors, "abs"},
    {"max", extreme, "maximum"},
    {"min", extreme, "minimum"},
    {"__and__", throughTensors, "bitwise_and"},
    {"__or__", throughTensors, "bitwise_or"},
    {"__lshift__", shift, "aten.mul.int"},
    {"__rshift__", shift, "aten.floordiv.int"},
    {0},
};
