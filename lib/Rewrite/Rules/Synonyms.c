// The rules that many rows share.
#include "Rewrite/Rules/Rules.h"

MlirValue partRuleIdentity(PartRewrite *r) { return r->self; }

static MlirValue replaceWhole(PartRewrite *r, size_t count,
                              const MlirValue *operands) {
  size_t results = (size_t)mlirOperationGetNumResults(r->op);
  return partRewriteGiveAll(
      r, partAtenOp(r, r->detail, results, NULL, count, operands));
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
