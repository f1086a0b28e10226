// Runs the planned steps of a module's first method on the interpreter, with
// each tensor at its place in the arena, and compares the results:
//
//   part-run-in-arena MODULE ARRAYS.npz ATOL [collide]
//
// A step's results are spoilt before it reads its operands, unless it may work
// in place. So two buffers that overlap while both are alive give wrong
// numbers. `collide` halves every offset, to show that they do.
#include "Arrays/Npz.h"
#include "Eval/Eval.h"
#include "Import/Input.h"
#include "Pte/Pte.h"
#include "Runner/Compare.h"
#include "part-c/Part.h"

#include <math.h>

enum { Spoilt = 0xFF };

typedef struct Run {
  PartEvalCall call; // holds every tensor until the end
  PartArena *arena;
  char *arenas[2];
  bool collides;
  PartPointerMap views; // of the values whose sizes or numbers have been set
} Run;

static void require(bool holds, const char *problem) {
  if (holds)
    return;
  (void)fprintf(stderr, "error: %s\n", problem);
  exit(2);
}

static char *bytesOf(const Run *run, const PartBuffer *buffer) {
  int64_t offset = buffer->offset / PartPteAlignment / (1 + run->collides);
  return run->arenas[buffer->isInStateArena] + (offset * PartPteAlignment);
}

static PartView inArena(const Run *run, const PartPteValue *value,
                        PartInts shape) {
  PartView x = {value->dtype, shape, shape,
                .bytes = bytesOf(run, value->buffer)};
  PartInts order = partDimOrder(shape.count, value->isChannelsLast);
  int64_t step = 1;
  for (int i = shape.count - 1; i >= 0; step *= shape.items[order.items[i--]])
    x.strides.items[order.items[i]] = step;
  require(step * partDtypeInfo(x.dtype)->bytes <= value->buffer->bytes,
          "a tensor is larger than its buffer");
  return x;
}

static PartView viewOf(Run *run, const PartPteValue *value) {
  PartEvalCall *c = &run->call;
  const PartView *known = partPointerMapGet(&run->views, value).constant;
  if (known)
    return *known;
  if (value->kind != PartPteTensor)
    return partEvalInteger(c, (int64_t)value->bits);
  PartInts shape = partShapeOf(&(PartType){
      .kind = PartTypeTensor, .rank = value->rank, .sizes = value->sizes});
  if (value->buffer)
    return inArena(run, value, shape);
  return value->contents
             ? partEvalReshape(c, partEvalImport(c, value->contents), shape)
             : partEvalNew(c, value->dtype, shape);
}

static void define(Run *run, const PartPteValue *value, PartView x) {
  *(PartView *)partMapObject(run->arena,
                             partPointerMapAt(run->arena, &run->views, value),
                             sizeof(x)) = x;
}

static void store(Run *run, const PartPteValue *value, PartView x) {
  x = partEvalCopy(&run->call, x, x.dtype, x.shape);
  define(run, value, value->buffer ? inArena(run, value, x.shape) : x);
  if (value->buffer)
    partEvalAssign(&run->call, viewOf(run, value), x);
}

static int64_t integerOf(Run *run, const PartPteValue *value) {
  return *(int64_t *)partEvalPacked(&run->call, viewOf(run, value), PartInt64)
              .bytes;
}

static void spoilResults(Run *run, const PartPteStep *step) {
  for (size_t i = 0; i < step->writes.count; ++i) {
    const PartBuffer *buffer = step->writes.items[i]->buffer;
    bool isInPlace = false;
    for (size_t k = 0; buffer && k < step->reads.count; ++k) {
      const PartBuffer *read = step->reads.items[k]->buffer;
      isInPlace |= read && bytesOf(run, read) == bytesOf(run, buffer) && !i &&
                   (step->reuse == PartReuseAny ||
                    (step->reuse == PartReuseFirst && !k));
    }
    if (buffer && !isInPlace)
      memset(bytesOf(run, buffer), Spoilt, (size_t)buffer->bytes);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the lists nest.
static void bindOperand(Run *run, MlirValue operand,
                        const PartPteValue *value) {
  PartEvalCall *c = &run->call;
  MlirOperation list = partListOp(operand);
  for (size_t i = 0; list.ptr && i < value->items.count; ++i)
    bindOperand(run, partOperand(list, (intptr_t)i), value->items.items[i]);
  if (list.ptr)
    require(partEvalOp(c->eval, list), "cannot build a list");
  else if (!partEvalIsConstant(c->torch, partDefiningOp(operand)))
    partEvalBind(c, operand,
                 partEvalWrap(c, partTypeOf(c->torch, operand)->kind,
                              viewOf(run, value)));
}

// An `index_copy` calls this kernel, which takes a list that ends in the index.
static void bindRows(Run *run, const PartPteStep *step) {
  enum { Index = 2, Source };
  PartPteValue *const *arguments = step->arguments.items;
  bindOperand(run, partOperand(step->op, 0), arguments[0]);
  bindOperand(run, partOperand(step->op, Index),
              PART_LAST(&arguments[1]->items));
  bindOperand(run, partOperand(step->op, Source), arguments[2]);
}

static void runOp(Run *run, const PartPteStep *step) {
  PartEvalCall *c = &run->call;
  const PartSchema *schema = partOpInfo(c->torch, step->op)->schema;
  bool isView = strcmp(step->kernel, PART_PTE_VIEW) == 0;
  // The out variant of a factory lacks the four operands from `dtype` on.
  int layout = schema ? partSchemaArgumentIndex(schema, "layout") : -1;
  bool writesRows = strcmp(step->kernel, "aten::index_put_") == 0;
  if (writesRows)
    bindRows(run, step);
  else if (!isView)
    spoilResults(run, step);
  for (intptr_t i = 0; !writesRows && partOperand(step->op, i).ptr &&
                       (layout < 0 || i < layout - 1);
       ++i)
    bindOperand(run, partOperand(step->op, i), step->arguments.items[i]);
  bool succeeded = partEvalOp(c->eval, step->op);
  require(succeeded, c->eval->failure);
  for (size_t i = 0; i < step->writes.count; ++i) {
    MlirValue result = partResult(step->op, (intptr_t)i);
    if (!mlirValueGetFirstUse(result).ptr)
      continue;
    PartView x = partEvalView(c, partEvalObject(c, result));
    if (isView)
      define(run, step->writes.items[i],
             inArena(run, step->writes.items[i], x.shape));
    else
      store(run, step->writes.items[i], x);
  }
}

static void runDelegate(Run *run, const PartPteStep *step) {
  PartEvalCall *c = &run->call;
  MlirBlock body = partFirstBlock(step->delegate);
  PartObjects arguments = {0}, results = {0};
  spoilResults(run, step);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    PART_PUSH(
        run->arena, &arguments,
        partEvalWrap(c, PartTypeTensor, viewOf(run, step->arguments.items[i])));
  partEvalBlock(c, body, arguments, &results);
  for (size_t i = 0; i < results.count && !PART_FAILED(c); ++i)
    store(run, step->writes.items[i], partEvalView(c, results.items[i]));
}

// Besides its ops, a method has copies, and arithmetic on a loop's counter.
static void runStep(Run *run, const PartPteStep *step) {
  PartPteValue *const *arguments = step->arguments.items,
                      *last = PART_LAST(&step->arguments);
  if (step->kind == PartStepDelegate) {
    runDelegate(run, step);
  } else if (step->kind == PartStepMove) {
    define(run, last, viewOf(run, arguments[0]));
  } else if (step->op.ptr) {
    runOp(run, step);
  } else if (last->kind == PartPteTensor) {
    require(strstr(step->kernel, "clone") || strstr(step->kernel, "_copy"),
            step->kernel);
    spoilResults(run, step);
    store(run, last, viewOf(run, arguments[0]));
  } else {
    int64_t a = integerOf(run, arguments[0]), b = integerOf(run, arguments[1]);
    store(run, last,
          partEvalInteger(&run->call,
                          strstr(step->kernel, "add") ? a + b : a < b));
  }
}

static void runSteps(Run *run, const PartPteSteps *steps) {
  for (size_t i = 0; i < steps->count && !PART_FAILED(&run->call); ++i) {
    const PartPteStep *step = steps->items[i];
    if (step->kind != PartStepJumpIfFalse && partStepRuns(step))
      runStep(run, step);
    else if (step->kind == PartStepJumpIfFalse &&
             !integerOf(run, step->arguments.items[0]))
      for (i = 0; steps->items[i] != step->target;)
        ++i;
  }
}

static void addResult(Run *run, const char *name, const PartPteValue *value,
                      PartArrays *results) {
  PartView x = viewOf(run, value);
  const PartConstant *data =
      &partEvalWrap(&run->call, PartTypeTensor,
                    partEvalPacked(&run->call, x, x.dtype))
           ->data;
  PART_PUSH(run->arena, results,
            (PartArray){name, x.dtype, data->rank, data->sizes,
                        (size_t)partViewCount(&x),
                        .data = (char *)data->bytes});
}

static PartArrays runMethod(Run *run, const PartMethod *method,
                            size_t resultCount, const PartArrays *arrays) {
  const int64_t sizes[] = {method->arenaBytes, method->stateArenaBytes};
  for (size_t i = 0; i < PART_COUNT(sizes); ++i)
    run->arenas[i] = memset(partArenaAlloc(run->arena, (size_t)sizes[i] + 1, 1),
                            Spoilt, (size_t)sizes[i]);
  for (size_t i = 0; i < method->values.count; ++i)
    if (method->values.items[i]->buffer && method->values.items[i]->contents)
      store(run, method->values.items[i],
            partEvalImport(&run->call, method->values.items[i]->contents));
  for (size_t i = 0; i < method->inputs.count; ++i) {
    const PartArray *array =
        partArrayFind(arrays, partFormat(run->arena, "input_%zu", i));
    require(array, "an input has no array");
    PartConstant data = partConstantOver(run->arena, array->dtype, array->rank,
                                         array->sizes, array->data, false);
    store(run, method->inputs.items[i], partEvalImport(&run->call, &data));
  }
  runSteps(run, &method->steps);
  PartArrays results = {0};
  for (size_t i = 0, first = method->outputs.count - resultCount;
       i < method->outputs.count; ++i)
    if (i >= first && method->outputs.items[i]->kind != PartPteNone)
      addResult(run, partFormat(run->arena, "output_%zu", i - first),
                method->outputs.items[i], &results);
  for (size_t i = 0; i < method->values.count; ++i) {
    const PartPteValue *value = method->values.items[i];
    if (value->buffer && value->contents)
      addResult(run,
                partFormat(run->arena, "state_%.*s", PART_SLICE(value->text)),
                value, &results);
  }
  return results;
}

// Leaves out the second call, and the inputs that the model writes.
static PartArrays expectedOf(PartArena *arena, const PartArrays *arrays) {
  PartArrays expected = {0};
  for (size_t i = 0; i < arrays->count; ++i)
    if (!strstr(arrays->items[i].name, "alt_") &&
        !strstr(arrays->items[i].name, "input_"))
      PART_PUSH(arena, &expected, arrays->items[i]);
  return expected;
}

int main(int argc, char **argv) {
  PartArena arena = {0};
  PartInput input;
  PartArrays arrays = {0};
  require(argc > 3 && !partNpzRead(&arena, argv[2], &arrays) &&
              !partInputOpen(&arena, argv[1], &input),
          "cannot read the files");
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  partRegisterDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  MlirModule module = partInputRead(context, &input);
  require(module.ptr, "cannot parse the module");
  PartOps functions = partHostFunctions(&arena, mlirModuleGetOperation(module));
  PartPte pte;
  partPteOpen(&pte, mlirModuleGetOperation(module), &functions);
  PartMethods methods = partPtePlan(&pte, &functions);
  require(methods.count, pte.source.failure.message);

  PartEval eval = {&pte.torch, .budget = INFINITY};
  Run run = {.arena = &arena, .collides = argc > 4};
  partEvalBegin(&run.call, &eval, functions.items[0]);
  MlirOperation end =
      mlirBlockGetTerminator(partFirstBlock(functions.items[0]));
  PartArrays results =
      runMethod(&run, methods.items[0],
                (size_t)mlirOperationGetNumOperands(end), &arrays);
  PartArrays expected = expectedOf(&arena, &arrays);
  PartText report = {.arena = &arena};
  bool agrees = partCompareArrays(
      &results, &expected, (PartTolerance){-1, strtod(argv[3], NULL)}, &report);
  bool succeeded = partEvalEnd(&run.call);
  require(succeeded, eval.failure);
  (void)fputs(partTextRef(&report).data, stdout);

  partEvalRelease(&eval);
  partPteClose(&pte);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
  partFileRelease(input.file);
  partArenaRelease(&arena);
  return !agrees;
}
