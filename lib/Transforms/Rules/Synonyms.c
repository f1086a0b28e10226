// The rules that many rows share.
#include "Transforms/Rules/Rules.h"

MlirValue partRuleIdentity(PartRewrite *r) { return r->self; }

static MlirValue replaceWhole(PartRewrite *r, size_t count,
                              const MlirValue *operands) {
  intptr_t results = mlirOperationGetNumResults(r->op);
  MlirOperation op =
      partAtenOp(r, r->detail, (size_t)results, NULL, count, operands);
  for (intptr_t i = 0; op.ptr && i < results; ++i)
    partRewriteGive(r, i, partResult(op, i));
  return r->replacements[0];
}

MlirValue partRuleSynonym(PartRewrite *r) {
  MlirValue operands[PartMaxArguments];
  for (intptr_t i = 0; i < PartMaxArguments; ++i)
    operands[i] = partOperand(r->op, i);
  return replaceWhole(r, PartMaxArguments, operands);
}

MlirValue partRuleOverload(PartRewrite *r) {
  enum { MaxName = 64 };
  MlirValue operands[PartMaxArguments];
  size_t count = 0;
  MlirStringRef rest = partRef(partSchemaFind(partRef(r->detail))->arguments);
  PartSchemaArgument argument;
  while (count < PartMaxArguments && partSchemaNextArgument(&rest, &argument)) {
    char name[MaxName] = {0};
    memcpy(name, argument.name.data, argument.name.length % MaxName);
    operands[count++] = partArgument(r->torch, r->op, name);
  }
  return replaceWhole(r, count, operands);
}
