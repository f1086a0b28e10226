// In doubt a job is handed over, which costs only time.
#include "CAPI/Passes.h"
#include "Folder.h"
#include "Progress.h"
#include "Support/Map.h"
#include "Support/Text.h"
#include "Upstream.h"
#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/ControlFlow.h"
#include "mlir-c/Dialect/Quant.h"
#include "mlir-c/Dialect/SCF.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Our own, and those of mlir-opt that mean the same whatever is registered.
static const char Options[] =
    "method constant-method o emit-bytecode split-input-file "
    "verify-diagnostics verify-each "
    "allow-unregistered-dialect mlir-timing mlir-disable-threading "
    "mlir-print-debuginfo mlir-print-local-scope mlir-print-op-generic "
    "mlir-elide-elementsattrs-if-larger mlir-elide-resource-strings-if-larger";

static const char OtherDialects[] =
    "acc affine amdgpu amx arm_neon arm_sme arm_sve async bufferization "
    "complex dlti emitc gpu index irdl linalg llvm math memref ml_program mpi "
    "nvgpu nvvm omp pdl pdl_interp ptr rocdl shape shard smt sparse_tensor "
    "spirv transform ub vector wasmssa x86vector xegpu xevm";

static char **arguments;
static sigset_t inheritedMask;

static _Noreturn void fail(const char *action, const char *object) {
  (void)fprintf(stderr, "part-opt: error: cannot %s %s: %s\n", action, object,
                strerror(errno));
  _Exit(EXIT_FAILURE);
}

static _Noreturn void handOver(void) {
  PartArena arena = {0};
  const char *path =
      partFormat(&arena, "%s/" PART_FULL_PROGRAM, ownFolder(&arena));
  progressStop();
  pthread_sigmask(SIG_SETMASK, &inheritedMask, NULL);
  arguments[0] = "part-opt";
  execv(path, arguments);
  fail("start", path);
}

static bool isOurPass(MlirStringRef name) {
  size_t i = 0;
  while (partPassAt(i) && !partEquals(name, partPassAt(i)->name))
    ++i;
  return partPassAt(i);
}

static bool isOurPipeline(const char *text) {
  for (int depth = 0; *text; text += *text != '\0') {
    size_t length = strcspn(text, "(){}, \n");
    MlirStringRef word = {text, length};
    if (!depth && length && !partEquals(word, "builtin.module") &&
        !isOurPass(word))
      return false;
    // A brace between quotes would upset the count.
    if (strcspn(text, "'\"") < length)
      return false;
    text += length;
    depth += (*text == '{') - (*text == '}');
  }
  return true;
}

static bool isQuickArgument(const char *argument, bool isOutput) {
  MlirStringRef rest = partRef(argument);
  struct stat status;
  if (!partConsume(&rest, "-"))
    // A pipe that has a name cannot be read twice.
    return *argument != '@' && (isOutput || stat(argument, &status) != 0 ||
                                S_ISREG(status.st_mode));
  partConsume(&rest, "-");
  MlirStringRef name = partSplit(&rest, '=');
  if (partEquals(name, "pass-pipeline"))
    return rest.length && isOurPipeline(rest.data);
  return !name.length || partIsOneOf(name, Options) || isOurPass(name);
}

static bool isInName(char c) { return isalnum((unsigned char)c) || c == '_'; }

// Looks for `dialect.` and `#dialect<`, even in comments. What follows a dot or
// a percent sign, as in `torch.aten.index.Tensor`, names no dialect.
static bool namesOtherDialect(MlirStringRef text) {
  PartArena arena = {0};
  PartStringMap others = {0};
  for (MlirStringRef rest = partRef(OtherDialects); rest.length;)
    partStringMapAt(&arena, &others, partSplit(&rest, ' '))->index = 1;
  bool isFound = false;
  for (size_t end = 0; end < text.length && !isFound; ++end) {
    if (text.data[end] != '.' && text.data[end] != '<')
      continue;
    size_t start = end;
    while (start && isInName(text.data[start - 1]))
      --start;
    int before = start ? text.data[start - 1] : ' ';
    isFound = (text.data[end] == '.' ? before != '.' && before != '%'
                                     : before == '#' || before == '!') &&
              partStringMapGet(&others,
                               (MlirStringRef){text.data + start, end - start})
                  .index;
  }
  partArenaRelease(&arena);
  return isFound;
}

// The names in a target file or an op list are checked against their dialects.
static bool listsOtherDialect(const char *argument) {
  bool isFound =
      strstr(argument, "ops=") && namesOtherDialect(partRef(argument));
  PartArena arena = {0};
  for (const char *at = argument; !isFound && (at = strstr(at, "-file="));) {
    at += strlen("-file=");
    const char *path = partCopy(&arena, (MlirStringRef){at, strcspn(at, " }")});
    struct stat status;
    PartFile *file = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                         ? partFileOpen(path)
                         : NULL;
    isFound = !file || !partFileDecodeUtf16(&file) ||
              namesOtherDialect(partFileContents(file));
    if (file)
      partFileRelease(file);
  }
  partArenaRelease(&arena);
  return isFound;
}

void handOverCommand(char **argv) {
  arguments = argv;
  pthread_sigmask(SIG_SETMASK, NULL, &inheritedMask);
  for (size_t i = 1; argv[i]; ++i)
    if (!isQuickArgument(argv[i], strcmp(argv[i - 1], "-o") == 0) ||
        listsOtherDialect(argv[i]))
      handOver();
}

static void restoreStandardInput(MlirStringRef text) {
  int descriptor = memfd_create("input", MFD_CLOEXEC);
  FILE *copy = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  if (!copy || fwrite(text.data, 1, text.length, copy) != text.length ||
      fseek(copy, 0, SEEK_SET) != 0 || dup2(descriptor, STDIN_FILENO) < 0)
    fail("keep", "standard input");
  (void)fclose(copy);
}

void handOverInput(const char *path, const PartInput *input) {
  if (input->isArchive || (!partStartsWith(input->mlir, "ML\xEFR") &&
                           !namesOtherDialect(input->mlir)))
    return;
  if (strcmp(path, "-") == 0)
    restoreStandardInput(input->mlir);
  handOver();
}

void registerUpstream(MlirDialectRegistry registry) {
  const MlirDialectHandle dialects[] = {
      mlirGetDialectHandle__arith__(), mlirGetDialectHandle__cf__(),
      mlirGetDialectHandle__quant__(), mlirGetDialectHandle__scf__()};
  for (size_t i = 0; i < PART_COUNT(dialects); ++i)
    mlirDialectHandleInsertDialect(dialects[i], registry);
}
