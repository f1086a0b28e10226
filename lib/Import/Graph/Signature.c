#include "Import/Graph/Signature.h"

#include "Attributes/Attributes.h"
#include "Import/Scope/Scope.h"

// An array of the value, or an empty one for None.
static MlirAttribute fixedInput(MlirContext context, const PartJson *choice) {
  MlirAttribute value = {0};
  int64_t integer = 0;
  double real = 0;
  if (partJsonKeyIs(choice, "as_int") && partJsonInteger(choice, &integer))
    value = mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), integer);
  else if (partJsonKeyIs(choice, "as_float") && partJsonReal(choice, &real))
    value = mlirFloatAttrDoubleGet(context, mlirF64TypeGet(context), real);
  else if (partJsonKeyIs(choice, "as_bool"))
    value = mlirBoolAttrGet(context, partJsonIsTrue(choice));
  else if (partJsonKeyIs(choice, "as_string"))
    value = mlirStringAttrGet(context, partJsonText(choice));
  return mlirArrayAttrGet(context, value.ptr != NULL, &value);
}

void partImportSignature(PartImporter *importer, const PartJson *module,
                         MlirOperation function) {
  static const char *const Trees[][2] = {{"in_spec", PART_ATTR_INPUT_TREE},
                                         {"out_spec", PART_ATTR_OUTPUT_TREE}};
  MlirContext context = importer->torch.context;
  const PartJson *root =
      partJsonAt(partJsonGet(module, "module_call_graph"), 0);
  for (size_t i = 0; i < PART_COUNT(Trees); ++i) {
    MlirStringRef tree =
        partJsonText(partJsonGet(partJsonGet(root, "signature"), Trees[i][0]));
    if (tree.length)
      partSetAttribute(function, Trees[i][1], mlirStringAttrGet(context, tree));
  }
  PartAttributes inputs = {0};
  size_t count = 0;
  PART_FOR_JSON(item,
                partJsonGet(partJsonGet(module, "signature"), "input_specs")) {
    const PartJson *spec = partJsonChoice(item);
    const PartJson *given = partJsonChoice(
        partJsonGet(spec, partJsonGet(spec, "value") ? "value" : "arg"));
    bool isFixed =
        partJsonKeyIs(spec, "constant_input") ||
        (partJsonKeyIs(spec, "user_input") && !partReferenceName(given).length);
    if (isFixed || partJsonKeyIs(spec, "user_input"))
      PART_PUSH(importer->arena, &inputs,
                isFixed ? fixedInput(context, given)
                        : mlirUnitAttrGet(context));
    count = isFixed ? inputs.count : count;
  }
  if (count)
    partSetAttribute(function, PART_ATTR_FIXED_INPUTS,
                     mlirArrayAttrGet(context, (intptr_t)count, inputs.items));
}
