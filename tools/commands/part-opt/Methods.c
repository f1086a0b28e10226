#include "Methods.h"

#include "Import/Methods.h"
#include "Upstream.h"

static void take(Methods *methods, MlirStringRef text, bool isConstant) {
  PART_PUSH(
      &methods->arena, &methods->given,
      (Method){partCopy(&methods->arena, text), .isConstant = isConstant});
  methods->hasFiles |= !isConstant;
}

static void takeFile(MlirStringRef text, void *methods) {
  take(methods, text, false);
}

static void takeConstant(MlirStringRef text, void *methods) {
  take(methods, text, true);
}

const PartDriverOption methodOptions[] = {
    {"method", "NAME=FILE",
     "Add a method from its own export. Equal weights are shared, and so are "
     "buffers of one name. INPUT may then be left out",
     takeFile},
    {"constant-method", "NAME=VALUE",
     "Add a method that returns a number, a bool or a list of them",
     takeConstant},
    {0},
};

const char *openMethods(Methods *methods) {
  for (size_t i = 0; i < methods->given.count; ++i) {
    Method *method = &methods->given.items[i];
    const PartDriverOption *option = &methodOptions[method->isConstant];
    const char *equals = strchr(method->text, '=');
    if (!equals || equals == method->text || !equals[1] ||
        (!method->isConstant && strcmp(equals, "=-") == 0))
      return partFormat(&methods->arena,
                        "part-opt: error: --%s is '%s', and must be %s",
                        option->name, method->text, option->valueName);
    if (method->isConstant)
      continue;
    PartInput input;
    const char *error = partInputOpen(&methods->arena, equals + 1, &input);
    if (error)
      return error;
    method->input = input;
    handOverInput(input.name, &input);
  }
  return NULL;
}

static bool addFile(const PartInput *input, MlirStringRef name,
                    MlirOperation module) {
  MlirContext context = mlirOperationGetContext(module);
  MlirModule source = partInputRead(context, input);
  if (!source.ptr)
    return false;
  bool succeeded = partAddMethod(
      module, name, mlirModuleGetOperation(source),
      mlirLocationFileLineColGet(context, partRef(input->name), 0, 0));
  mlirModuleDestroy(source);
  return succeeded;
}

bool addMethods(Methods *methods, MlirOperation module, const PartInput *like) {
  for (size_t i = 0; i < methods->given.count; ++i) {
    Method *method = &methods->given.items[i];
    MlirStringRef rest = partRef(method->text), name = partSplit(&rest, '=');
    method->input.isForProgram = like->isForProgram;
    method->input.passesWeightsOn = like->passesWeightsOn;
    if (!(method->isConstant ? partAddConstantMethod(module, name, rest)
                             : addFile(&method->input, name, module)))
      return false;
  }
  return true;
}

void closeMethods(Methods *methods) {
  for (size_t i = 0; i < methods->given.count; ++i)
    if (methods->given.items[i].input.file)
      partFileRelease(methods->given.items[i].input.file);
  partArenaRelease(&methods->arena);
}
