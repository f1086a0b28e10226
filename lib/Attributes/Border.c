#include "Attributes/Border.h"

#include "Attributes/Attributes.h"

#include <math.h>

const char *partPortName(PartArena *arena, bool isOutput, size_t index) {
  return partFormat(arena, "%s%zu", isOutput ? "output" : "input", index);
}

void partSetBorderScale(MlirOperation function, const char *port,
                        const PartQuantization *quant) {
  MlirContext context = mlirOperationGetContext(function);
  MlirNamedAttribute fields[] = {
      partNamed("dtype",
                mlirStringAttrGet(
                    context, partRef(partDtypeInfo(quant->dtype)->mlirName))),
      partNamed("scale", mlirFloatAttrDoubleGet(
                             context, mlirF64TypeGet(context), quant->scale)),
      partNamed("zero_point",
                mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64),
                                   quant->zeroPoint))};
  MlirAttribute all = partGetAttribute(function, PART_ATTR_INTEGER_IO);
  if (!all.ptr || !mlirAttributeIsADictionary(all))
    all = mlirDictionaryAttrGet(context, 0, NULL);
  partSetAttribute(
      function, PART_ATTR_INTEGER_IO,
      partDictionaryWith(
          all, port,
          mlirDictionaryAttrGet(context, PART_COUNT(fields), fields)));
}

bool partBorderScale(MlirOperation function, const char *port,
                     PartQuantization *out) {
  MlirAttribute fields = partDictionaryGet(
      partGetAttribute(function, PART_ATTR_INTEGER_IO), partRef(port));
  MlirAttribute scale = partDictionaryGet(fields, partRef("scale"));
  if (!scale.ptr || !mlirAttributeIsAFloat(scale))
    return false;
  *out = (PartQuantization){
      partDtypeFromMlirName(
          partStringValue(partDictionaryGet(fields, partRef("dtype")))),
      mlirFloatAttrGetValueDouble(scale),
      .zeroPoint =
          partInt64Value(partDictionaryGet(fields, partRef("zero_point")))};
  return isfinite(out->scale);
}
