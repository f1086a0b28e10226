// Runs upstream's MlirOptMain, with the driver's work before and after the
// user's pipeline. MlirOptMain shows the module only to passes. So its pass
// manager gets one pass that does everything, and the user's pipeline gets a
// pass manager of its own, whose dumps and reproducers hold nothing else.
#include "Bridge/Bridge.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

#include <deque>

using namespace mlir;

namespace {
class Step : public PassWrapper<Step, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Step)

  Step(StringRef name, std::function<bool(Operation *)> action,
       const PassManager *inner = nullptr)
      : name(name), action(std::move(action)), inner(inner) {}

  StringRef getName() const override { return name; }
  StringRef getArgument() const override { return name; }
  void getDependentDialects(DialectRegistry &registry) const override {
    if (inner)
      inner->getDependentDialects(registry);
  }

protected:
  void runOnOperation() override {
    if (!action(getOperation()))
      signalPassFailure();
    markAllAnalysesPreserved(); // which spares the verifier
  }

private:
  StringRef name;
  std::function<bool(Operation *)> action;
  const PassManager *inner;
};

class Announcer : public PassInstrumentation {
public:
  explicit Announcer(const PartOptJob *job) : job(job) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    if (!op->getParentOp())
      job->announcePass(nameOf(pass), job->userData);
  }

  void runAfterPass(Pass *pass, Operation *op) override {
    if (!op->getParentOp())
      job->observe(nameOf(pass), wrap(op), job->userData);
  }

private:
  static MlirStringRef nameOf(Pass *pass) {
    StringRef name = pass->getArgument();
    return wrap(name.empty() ? "nested passes" : name);
  }

  const PartOptJob *job;
};

// A pass manager can only append. So a step goes in last and is rotated to its
// place.
struct PassSlot : OpPassManager::pass_iterator {
  explicit PassSlot(OpPassManager::pass_iterator at)
      : OpPassManager::pass_iterator(at) {}
  std::unique_ptr<Pass> *get() const { return wrapped(); }
};

// The step has the name of the pass that does the same, for a reproducer.
void inspectAndAddCompiling(OpPassManager &passes, const PartOptJob &job) {
  size_t count = 0, changers = 0;
  for (Pass &pass : passes) {
    ++count;
    if (!job.inspectPass(wrap(pass.getArgument()), job.userData))
      changers = count;
  }
  if (!job.compile)
    return;
  passes.addPass(
      std::make_unique<Step>("compile-partitions", [&job](Operation *op) {
        return job.compile(wrap(op), job.userData);
      }));
  std::unique_ptr<Pass> *end = PassSlot(passes.end()).get();
  std::rotate(PassSlot(passes.begin()).get() + changers, end - 1, end);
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

// Takes over from MlirOptMain whatever looks at its pass manager.
class Driver : public MlirOptMainConfig {
public:
  explicit Driver(const PartOptJob &job)
      : MlirOptMainConfig(createFromCLOptions()), job(job), asked(*this) {
    applyDefaultTimingManagerCLOptions(timer);
    printFlag("mlir-timing") = false;
    total = timer.getRootScope();
    stage = total.nest("Parser");
    generateReproducerFileFlag.clear();
    emitBytecodeFlag |= job.emitsBytecode;
    setPassPipelineSetupFn([this](PassManager &outer) { return setUp(outer); });
  }

private:
  LogicalResult setUp(PassManager &outer) {
    MLIRContext *context = outer.getContext();
    job.prepareContext(wrap(context), shouldVerifyDiagnostics(), job.userData);
    if (failed(asked.setupPassPipeline(outer)))
      return failure();
    std::string anchor = outer.getOpAnchorName().str();
    auto inner = std::make_shared<PassManager>(context, anchor);
    static_cast<OpPassManager &>(*inner) = std::move(outer);
    // Nothing else takes a pass manager's instruments off.
    std::destroy_at(&outer);
    new (&outer) PassManager(context, anchor);
    outer.addPass(std::make_unique<Step>(
        "part-opt", [this, inner](Operation *op) { return run(*inner, op); },
        inner.get()));
    inspectAndAddCompiling(*inner, job);
    inner->enableVerifier(shouldVerifyPasses());
    inner->enableTiming(total);
    inner->addInstrumentation(std::make_unique<Announcer>(&job));
    return applyPassManagerCLOptions(*inner);
  }

  bool runStage(const char *name, bool (*action)(MlirOperation, void *),
                Operation *op) {
    stage.stop();
    if (!action)
      return true;
    TimingScope scope = total.nest(name);
    job.announcePass(wrap(StringRef(name)), job.userData);
    return action(wrap(op), job.userData);
  }

  bool run(PassManager &passes, Operation *op) {
    if (!runStage("import", job.import, op) ||
        (job.import && shouldVerifyPasses() && failed(verify(op))))
      return false;
    job.observe(wrap(StringRef()), wrap(op), job.userData);
    if (failed(passes.run(op)) || !runStage("export", job.write, op))
      return false;
    if (!asked.getReproducerFilename().empty())
      makeReproducer(PassManager::getAnyOpAnchorName(), passes.getPasses(), op,
                     asked.getReproducerFilename());
    preparePrinting(job, op, shouldVerifyPasses() && shouldVerifyOnParsing());
    stage = total.nest("Output");
    return true;
  }

  const PartOptJob &job;
  const MlirOptMainConfig asked;
  DefaultTimingManager timer;
  TimingScope total, stage;
};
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
  return {strdup(input.c_str()),
          strdup(output.c_str()),
          !config.shouldShowDialects() && !config.shouldListPasses(),
          namesInput,
          config.shouldEmitBytecode(),
          printFlag("mlir-pass-statistics")};
}

bool partBridgeRunOpt(const PartOptJob *job, MlirDialectRegistry registry) {
  Driver config(*job);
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
