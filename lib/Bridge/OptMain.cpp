// Runs upstream's MlirOptMain between a first and a last step of the driver's.
#include "Bridge/Bridge.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

#include <deque>

using namespace mlir;

namespace {
class Step : public PassWrapper<Step, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Step)

  Step(StringRef name, bool needsVerifying,
       std::function<bool(Operation *)> action)
      : name(name), needsVerifying(needsVerifying), action(std::move(action)) {}

  StringRef getName() const override { return name; }
  StringRef getArgument() const override { return name; }

protected:
  void runOnOperation() override {
    if (!action(getOperation()))
      signalPassFailure();
    else if (!needsVerifying)
      markAllAnalysesPreserved();
  }

private:
  StringRef name;
  bool needsVerifying;
  std::function<bool(Operation *)> action;
};

class Announcer : public PassInstrumentation {
public:
  explicit Announcer(const PartOptJob *job) : job(job) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    StringRef name = pass->getArgument();
    if (!op->getParentOp())
      job->announcePass(wrap(name.empty() ? "nested passes" : name),
                        job->userData);
  }

private:
  const PartOptJob *job;
};

// --pass-pipeline replaces whatever a pass manager holds, and a pass manager
// can only append. So a step goes in last and is rotated to its place.
struct PassSlot : OpPassManager::pass_iterator {
  explicit PassSlot(OpPassManager::pass_iterator at)
      : OpPassManager::pass_iterator(at) {}
  std::unique_ptr<Pass> *get() const { return wrapped(); }
};

void insertStep(OpPassManager &passes, size_t place, StringRef name,
                bool changesIr, bool (*action)(MlirOperation, void *),
                void *userData) {
  if (!action)
    return;
  passes.addPass(std::make_unique<Step>(name, changesIr, [=](Operation *op) {
    return action(wrap(op), userData);
  }));
  std::unique_ptr<Pass> *end = PassSlot(passes.end()).get();
  std::rotate(PassSlot(passes.begin()).get() + place, end - 1, end);
}

void addSteps(OpPassManager &passes, const PartOptJob &job) {
  size_t count = 0, changers = 0;
  for (Pass &pass : passes) {
    ++count;
    if (!job.inspectPass(wrap(pass.getArgument()), job.userData))
      changers = count;
  }
  insertStep(passes, count, "export-program", false, job.write, job.userData);
  insertStep(passes, changers, "compile-partitions", false, job.compile,
             job.userData);
  insertStep(passes, 0, "import", true, job.import, job.userData);
}

// MlirOptMain reads its printing flags from the command line alone.
llvm::cl::Option &printOption(StringRef name) {
  return *llvm::cl::getRegisteredOptions().lookup(name);
}

llvm::cl::opt<bool> &printFlag(StringRef name) {
  return static_cast<llvm::cl::opt<bool> &>(printOption(name));
}

void setUnlessGiven(StringRef name, int value) {
  if (!printOption(name).getNumOccurrences())
    printOption(name).addOccurrence(0, name, std::to_string(value));
}

void preparePrinting(const PartOptJob &job, Operation *module,
                     bool isVerified) {
  PartPrintOptions options{};
  job.choosePrinting(wrap(module), &options, job.userData);
  if (options.printsNothing)
    for (Region &region : module->getRegions())
      for (Block &block : region)
        block.clear();
  if (!printOption("mlir-print-debuginfo").getNumOccurrences())
    printFlag("mlir-print-debuginfo") = options.printsLocations;
  if (isVerified)
    printFlag("mlir-print-assume-verified") = true;
  if (options.elidesOver) {
    setUnlessGiven("mlir-elide-elementsattrs-if-larger", options.elidesOver);
    // With any other limit, a resource is spelt out before it is measured.
    setUnlessGiven("mlir-elide-resource-strings-if-larger", 0);
  }
}
} // namespace

MlirModule partBridgeParseModule(MlirContext context, MlirStringRef text,
                                 const char *name) {
  return wrap(parseSourceString<ModuleOp>(unwrap(text), unwrap(context), name)
                  .release());
}

PartOptCommand partBridgeParseCommandLine(int argc, char **argv,
                                          const char *title,
                                          MlirDialectRegistry registry,
                                          const PartDriverOption *own,
                                          void *userData) {
  namespace cl = llvm::cl;
  static std::deque<cl::list<std::string>> lists; // LLVM keeps their addresses
  for (const PartDriverOption *option = own; option->name; ++option)
    lists.emplace_back(StringRef(option->name), cl::desc(option->help),
                       cl::value_desc(option->valueName));
  auto [input, output] =
      registerAndParseCLIOptions(argc, argv, title, *unwrap(registry));
  for (size_t i = 0; i < lists.size(); ++i)
    for (const std::string &value : lists[i])
      own[i].take(wrap(value), userData);
  bool namesInput = llvm::any_of(
      cl::SubCommand::getTopLevel().PositionalOpts,
      [](const cl::Option *option) { return option->getNumOccurrences(); });
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  return {strdup(input.c_str()), strdup(output.c_str()),
          !config.shouldShowDialects() && !config.shouldListPasses(),
          namesInput, config.shouldEmitBytecode()};
}

bool partBridgeRunOpt(const PartOptJob *job, MlirDialectRegistry registry) {
  const MlirOptMainConfig asked = MlirOptMainConfig::createFromCLOptions();
  MlirOptMainConfig config = asked;
  config.setPassPipelineSetupFn([&](PassManager &passes) {
    if (job->prepareContext)
      job->prepareContext(wrap(passes.getContext()),
                          asked.shouldVerifyDiagnostics(), job->userData);
    if (failed(asked.setupPassPipeline(passes)))
      return failure();
    if (job->announcePass)
      passes.addInstrumentation(std::make_unique<Announcer>(job));
    addSteps(passes, *job);
    passes.addPass(
        std::make_unique<Step>("prepare-output", false, [&](Operation *op) {
          preparePrinting(*job, op,
                          asked.shouldVerifyPasses() &&
                              asked.shouldVerifyOnParsing());
          return true;
        }));
    return success();
  });

  // The lexer needs a terminator, which a mapped file may lack.
  StringRef input = unwrap(job->input);
  std::unique_ptr<llvm::MemoryBuffer> buffer =
      input.starts_with("ML\xefR")
          ? llvm::MemoryBuffer::getMemBuffer(input, job->inputName, false)
          : llvm::MemoryBuffer::getMemBufferCopy(input, job->inputName);
  if (job->outputDescriptor < 0) {
    bool done = succeeded(MlirOptMain(llvm::nulls(), std::move(buffer),
                                      *unwrap(registry), config));
    errno = 0;
    return done;
  }
  llvm::raw_fd_ostream output(job->outputDescriptor, /*shouldClose=*/false);
  output.SetBufferSize(1 << 16);
  bool done = succeeded(
      MlirOptMain(output, std::move(buffer), *unwrap(registry), config));
  output.flush();
  errno = output.error().value();
  output.clear_error();
  return done && !errno;
}
