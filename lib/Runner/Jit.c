#include "Runner/Jit.h"

#include "Bridge/Bridge.h"
#include "mlir-c/Target/LLVMIR.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <setjmp.h>
#include <stdlib.h>

// From Runtime.c. Only their addresses are taken.
void memrefCopy(void);
void truncateFloatToBrain(void) __asm__("__truncsfbf2");
void truncateDoubleToBrain(void) __asm__("__truncdfbf2");

#define PACKED_NAME "part_packed_%zu"
#define CALL_NAME "part_call"
enum { Alignment = 64, OutOfMemory = -1 };

// The compiled code passes this to each helper below.
typedef struct PartJit {
  LLVMOrcLLJITRef jit;
  MlirLocation location;
  jmp_buf exit;
  int failedCheck; // or OutOfMemory
  PartArena arena;
  PART_VECTOR(void *) buffers; // of one step; compiled code frees nothing
  LLVMOrcExecutorAddress *functions;
} Call;

static void check(Call *call, int32_t holds, int32_t index) {
  if (holds)
    return;
  call->failedCheck = index;
  longjmp(call->exit, 1);
}

static void *allocate(Call *call, uint64_t alignment, uint64_t bytes) {
  void *buffer = NULL;
  if (posix_memalign(&buffer, alignment > Alignment ? alignment : Alignment,
                     bytes ? bytes : 1) != 0)
    check(call, 0, OutOfMemory);
  PART_PUSH(&call->arena, &call->buffers, buffer);
  return buffer;
}

static bool callCompiled(Call *call, size_t function, void **arrays) {
  if (setjmp(call->exit))
    return false;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): ORC's addresses are numbers.
  ((void (*)(void **))call->functions[function])(arrays);
  return true;
}

static bool callAndFree(size_t function, void **arrays, void *userData) {
  Call *call = userData;
  bool succeeded = callCompiled(call, function, arrays);
  while (call->buffers.count)
    free(PART_POP(&call->buffers));
  return succeeded;
}

// Defines the function `name`, which takes two arguments, as a call of the
// symbol `helper` with the Call before them.
static void forwardTo(LLVMModuleRef module, LLVMBuilderRef builder,
                      const char *name, const char *helper) {
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  if (!function)
    return;
  LLVMValueRef arguments[] = {LLVMGetNamedGlobal(module, CALL_NAME),
                              LLVMGetParam(function, 0),
                              LLVMGetParam(function, 1)};
  LLVMTypeRef types[] = {LLVMTypeOf(arguments[0]), LLVMTypeOf(arguments[1]),
                         LLVMTypeOf(arguments[2])};
  LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
  LLVMTypeRef type = LLVMFunctionType(result, types, 3, false);
  LLVMPositionBuilderAtEnd(
      builder, LLVMAppendBasicBlockInContext(LLVMGetModuleContext(module),
                                             function, ""));
  LLVMValueRef value = LLVMBuildCall2(
      builder, type, LLVMAddFunction(module, helper, type), arguments, 3, "");
  LLVMBuildRet(builder,
               LLVMGetTypeKind(result) == LLVMVoidTypeKind ? NULL : value);
}

// Adds a function that takes the arguments of `name` as one array.
static void addPacked(LLVMModuleRef module, LLVMBuilderRef builder,
                      const char *name, size_t number) {
  PartArena arena = {0};
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  LLVMValueRef packed = LLVMAddFunction(
      module, partFormat(&arena, PACKED_NAME, number),
      LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false));
  LLVMPositionBuilderAtEnd(builder,
                           LLVMAppendBasicBlockInContext(context, packed, ""));
  LLVMValueRef entry = LLVMGetNamedFunction(module, name);
  unsigned count = LLVMCountParams(entry);
  LLVMValueRef *arguments = PART_NEW(&arena, LLVMValueRef, count);
  for (unsigned i = 0; i < count; ++i) {
    LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(context), i, 0);
    arguments[i] = LLVMBuildLoad2(
        builder, pointer,
        LLVMBuildGEP2(builder, pointer, LLVMGetParam(packed, 0), &index, 1, ""),
        "");
  }
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(entry), entry, arguments,
                 count, "");
  LLVMBuildRetVoid(builder);
  partArenaRelease(&arena);
}

static void addWrappers(LLVMModuleRef module, const PartSteps *steps) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMAddGlobal(module, LLVMInt8TypeInContext(context), CALL_NAME);
  forwardTo(module, builder, PART_CHECK_NAME, "part_check_call");
  forwardTo(module, builder, "_mlir_memref_to_llvm_aligned_alloc",
            "part_allocate");
  for (size_t i = 0; i < steps->functions.count; ++i)
    addPacked(module, builder, steps->functions.items[i], i);
  LLVMDisposeBuilder(builder);
}

// Null after setting `*error`.
static LLVMTargetMachineRef createMachine(unsigned level, LLVMErrorRef *error) {
  char *triple = LLVMGetDefaultTargetTriple(), *message = NULL;
  LLVMTargetRef target = NULL;
  LLVMTargetMachineRef machine = NULL;
  if (LLVMGetTargetFromTriple(triple, &target, &message)) {
    *error = LLVMCreateStringError(message);
  } else {
    char *cpu = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
    machine = LLVMCreateTargetMachine(target, triple, cpu, features,
                                      (LLVMCodeGenOptLevel)level, LLVMRelocPIC,
                                      LLVMCodeModelJITDefault);
    LLVMDisposeMessage(cpu);
    LLVMDisposeMessage(features);
  }
  LLVMDisposeMessage(message);
  LLVMDisposeMessage(triple);
  return machine;
}

static LLVMErrorRef optimize(LLVMModuleRef module, LLVMOrcLLJITRef jit,
                             unsigned level) {
  static const char *const Pipelines[] = {NULL, "default<O1>", "default<O2>",
                                          "default<O3>"};
  LLVMErrorRef error = NULL;
  LLVMTargetMachineRef machine = createMachine(level, &error);
  if (error)
    return error;
  LLVMSetTarget(module, LLVMOrcLLJITGetTripleString(jit));
  LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(jit));
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetLoopUnrolling(options, level == 3);
  // Even level 0 folds away the memref descriptors, which are slow to compile.
  error =
      LLVMRunPasses(module, "function(instsimplify,adce)", machine, options);
  if (!error && level)
    error = LLVMRunPasses(module, Pipelines[level], machine, options);
  LLVMDisposePassBuilderOptions(options);
  LLVMDisposeTargetMachine(machine);
  return error;
}

static LLVMErrorRef defineSymbols(LLVMOrcLLJITRef jit, Call *call) {
  const struct {
    const char *name;
    uintptr_t address;
  } symbols[] = {
      {CALL_NAME, (uintptr_t)call},
      {"part_check_call", (uintptr_t)check},
      {"part_allocate", (uintptr_t)allocate},
      {"memrefCopy", (uintptr_t)memrefCopy},
      {"__truncsfbf2", (uintptr_t)truncateFloatToBrain},
      {"__truncdfbf2", (uintptr_t)truncateDoubleToBrain},
  };
  LLVMOrcCSymbolMapPair pairs[PART_COUNT(symbols)];
  for (size_t i = 0; i < PART_COUNT(symbols); ++i)
    pairs[i] = (LLVMOrcCSymbolMapPair){
        LLVMOrcLLJITMangleAndIntern(jit, symbols[i].name),
        {symbols[i].address, {LLVMJITSymbolGenericFlagsExported, 0}}};
  return LLVMOrcJITDylibDefine(
      LLVMOrcLLJITGetMainJITDylib(jit),
      LLVMOrcAbsoluteSymbols(pairs, PART_COUNT(pairs)));
}

static LLVMErrorRef compile(LLVMOrcLLJITRef jit, MlirOperation source,
                            unsigned level, const PartSteps *steps,
                            Call *call) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiscardValueNames(context, true);
  LLVMModuleRef module = mlirTranslateModuleToLLVMIR(source, context);
  if (!module) {
    LLVMContextDispose(context);
    return LLVMCreateStringError("it does not translate to LLVM IR");
  }
  LLVMOrcThreadSafeContextRef shared =
      LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
  addWrappers(module, steps);
  LLVMErrorRef error = optimize(module, jit, level);
  if (error)
    LLVMDisposeModule(module);
  else
    error = LLVMOrcLLJITAddLLVMIRModule(
        jit, LLVMOrcLLJITGetMainJITDylib(jit),
        LLVMOrcCreateNewThreadSafeModule(module, shared));
  LLVMOrcDisposeThreadSafeContext(shared);
  call->functions =
      PART_NEW(&call->arena, LLVMOrcExecutorAddress, steps->functions.count);
  for (size_t i = 0; i < steps->functions.count && !error; ++i)
    error = LLVMOrcLLJITLookup(jit, &call->functions[i],
                               partFormat(&call->arena, PACKED_NAME, i));
  return error;
}

static LLVMErrorRef createJit(unsigned level, LLVMOrcLLJITRef *out) {
  if (LLVMInitializeNativeTarget() || LLVMInitializeNativeAsmPrinter())
    return LLVMCreateStringError("LLVM has no code generator for this machine");
  LLVMErrorRef error = NULL;
  LLVMTargetMachineRef machine = createMachine(level, &error);
  if (error)
    return error;
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
      builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine));
  return LLVMOrcCreateLLJIT(out, builder);
}

PartJit *partJitCreate(MlirOperation module, unsigned level,
                       const PartSteps *steps) {
  PartArena arena = {0};
  Call *call = PART_NEW(&arena, Call, 1);
  call->arena = arena;
  call->location = mlirOperationGetLocation(module);
  LLVMErrorRef error = createJit(level, &call->jit);
  if (!error)
    error = defineSymbols(call->jit, call);
  if (!error)
    error = compile(call->jit, module, level, steps, call);
  if (!error)
    return call;
  char *message = LLVMGetErrorMessage(error);
  partError(call->location, "cannot compile the module: %s", message);
  LLVMDisposeErrorMessage(message);
  partJitDestroy(call);
  return NULL;
}

void partJitDestroy(PartJit *jit) {
  if (jit && jit->jit)
    LLVMConsumeError(LLVMOrcDisposeLLJIT(jit->jit));
  PartArena arena = jit ? jit->arena : (PartArena){0};
  partArenaRelease(&arena);
}

bool partJitRun(PartJit *jit, const PartChecks *checks, const PartSteps *steps,
                void **arrays) {
  jit->failedCheck = OutOfMemory;
  if (partRunSteps(steps, arrays, callAndFree, jit))
    return true;
  if (jit->failedCheck == OutOfMemory)
    return partError(jit->location, "the run is out of memory");
  const PartCheck *failed = &checks->items[jit->failedCheck];
  return partError(failed->location, "%s", failed->message);
}
