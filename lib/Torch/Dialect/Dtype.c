#include "Torch/Dialect/Dtype.h"

static const PartDtypeInfo Dtypes[PartDtypeCount] = {
    [PartDtypeUnknown] = {"of unknown dtype", "unk", PartKindNone, 0, -1, -1},
    [PartBool] = {"bool", "i1", PartKindBool, 1, 11, 12},
    [PartUInt8] = {"uint8", "ui8", PartKindInteger, 1, 0, 1},
    [PartInt8] = {"int8", "si8", PartKindInteger, 1, 1, 2},
    [PartInt16] = {"int16", "si16", PartKindInteger, 2, 2, 3},
    [PartInt32] = {"int32", "si32", PartKindInteger, 4, 3, 4},
    [PartInt64] = {"int64", "si64", PartKindInteger, 8, 4, 5},
    [PartUInt16] = {"uint16", "ui16", PartKindInteger, 2, 27, 28},
    [PartUInt32] = {"uint32", "ui32", PartKindInteger, 4, 28, 34},
    [PartUInt64] = {"uint64", "ui64", PartKindInteger, 8, 29, 35},
    [PartFloat8E4M3FN] = {"fp8e4m3", "f8E4M3FN", PartKindFloat, 1, 24, 29},
    [PartFloat8E5M2] = {"fp8e5m2", "f8E5M2", PartKindFloat, 1, 23, 30},
    [PartFloat8E4M3FNUZ] = {"fp8e4m3fnuz", "f8E4M3FNUZ", PartKindFloat, 1, 26,
                            31},
    [PartFloat8E5M2FNUZ] = {"fp8e5m2fnuz", "f8E5M2FNUZ", PartKindFloat, 1, 25,
                            32},
    [PartFloat8E8M0FNU] = {"fp8e8m0fnu", "f8E8M0FNU", PartKindFloat, 1, 44, 33},
    [PartFloat16] = {"f16", "f16", PartKindFloat, 2, 5, 6},
    [PartBFloat16] = {"bf16", "bf16", PartKindFloat, 2, 15, 13},
    [PartFloat32] = {"f32", "f32", PartKindFloat, 4, 6, 7},
    [PartFloat64] = {"f64", "f64", PartKindFloat, 8, 7, 8},
    [PartComplex32] = {"complex32", "complex<f16>", PartKindComplex, 4, 8, 9},
    [PartComplex64] = {"complex64", "complex<f32>", PartKindComplex, 8, 9, 10},
    [PartComplex128] = {"complex128", "complex<f64>", PartKindComplex, 16, 10,
                        11},
    [PartDtypeOther] = {"of an unusual dtype", "unk", PartKindNone, 0, -1, -1},
    [PartInt48] = {"of an unusual dtype", "i48", PartKindNone, 0, -1, -1},
};

const PartDtypeInfo *partDtypeInfo(PartDtype dtype) { return &Dtypes[dtype]; }

const char *partSignlessName(PartDtype dtype) {
  return Dtypes[dtype].mlirName + (Dtypes[dtype].kind == PartKindInteger);
}

PartDtype partDtypeFromMlirName(MlirStringRef name) {
  for (PartDtype dtype = PartDtypeUnknown; dtype < PartDtypeOther; ++dtype) {
    const char *spelling = Dtypes[dtype].mlirName;
    if (partEquals(name, spelling) ||
        (spelling[0] == 's' && partEquals(name, spelling + 1)))
      return dtype;
  }
  return PartDtypeOther;
}

PartDtype partDtypeFromScalarType(int64_t scalarType) {
  for (PartDtype dtype = PartBool; dtype < PartDtypeOther; ++dtype)
    if (Dtypes[dtype].scalarType == scalarType)
      return dtype;
  return PartDtypeUnknown;
}

PartDtype partDtypeFromArchiveCode(int64_t code) {
  for (PartDtype dtype = PartBool; dtype < PartDtypeOther; ++dtype)
    if (Dtypes[dtype].archiveCode == code)
      return dtype;
  return PartDtypeUnknown;
}

PartDtype partPromote(PartDtype a, PartDtype b) {
  PartDtype low = a < b ? a : b, high = a < b ? b : a;
  if (low == PartUInt8 && high == PartInt8)
    return PartInt16;
  if (low == PartFloat16 && high == PartBFloat16)
    return PartFloat32;
  if (low == PartFloat64 && Dtypes[high].kind == PartKindComplex)
    return PartComplex128;
  return high;
}

// A tensor of rank zero counts only if it is of a higher kind than the others,
// and a number only if it is higher still.
PartDtype partPromoteWith(PartPromotion *all, PartDtype dtype, int rank) {
  PartDtype *tier = &all->tiers[rank < 0 ? 2 : !rank],
            common = PartDtypeUnknown;
  dtype = rank < 0 && partIsFloat(dtype) ? PartFloat32 : dtype;
  *tier = *tier ? partPromote(*tier, dtype) : dtype;
  for (int i = 0; i < 3; ++i)
    if (Dtypes[all->tiers[i]].kind > Dtypes[common].kind)
      common = partPromote(common, all->tiers[i]);
  return common;
}
