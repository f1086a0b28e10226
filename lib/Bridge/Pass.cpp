// One pass class for every pass, driven by a PartPassSpec.
extern "C" {
#include "Support/Arena.h"
}

#include "Bridge/Options.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

using SharedSpec = std::shared_ptr<const PartPassSpec>;

struct PartOptions {
  const PartPassSpec *owner = nullptr;
  template <typename T> using Table = llvm::StringMap<std::unique_ptr<T>>;
  Table<Pass::Option<bool>> flags;
  Table<Pass::Option<unsigned>> counts;
  Table<Pass::Option<std::string>> texts;
  Table<Pass::ListOption<std::string>> lists;
};

namespace {
class SpecPass : public OperationPass<ModuleOp> {
public:
  explicit SpecPass(const SharedSpec &spec)
      : OperationPass(TypeID::getFromOpaquePointer(spec.get())), spec(spec) {
    options.owner = spec.get();
    for (const PartOptionSpec *table : {spec->options, spec->sharedOptions})
      for (; table && table->name; ++table)
        addOption(*table);
  }

  StringRef getName() const override { return spec->name; }
  StringRef getArgument() const override { return spec->name; }
  StringRef getDescription() const override { return spec->summary; }

  void getDependentDialects(DialectRegistry &registry) const override {
    partBridgeInsertUpstreamDialects(wrap(&registry));
  }

  LogicalResult
  initializeOptions(StringRef text,
                    function_ref<LogicalResult(const Twine &)> fail) override {
    std::string named;
    if (spec->takesBareList && !text.trim().empty()) {
      named = std::string(spec->options->name) + "=";
      text = text.ltrim().starts_with(named) ? text : named += text.trim();
    }
    PartArena arena = {};
    const char *problem = partCheckOptions(&arena, spec.get(), wrap(text));
    LogicalResult result =
        problem ? fail(problem) : Pass::initializeOptions(text, fail);
    partArenaRelease(&arena);
    return result;
  }

protected:
  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<SpecPass>(spec);
  }

  void runOnOperation() override {
    if (!spec->run(wrap(getOperation().getOperation()), &options))
      signalPassFailure();
    else if (spec->leavesIrUnchanged)
      markAllAnalysesPreserved();
  }

private:
  template <typename T>
  void addTo(PartOptions::Table<T> &table, const PartOptionSpec &option) {
    table[option.name] =
        std::make_unique<T>(*this, option.name, llvm::cl::desc(option.help));
  }

  void addOption(const PartOptionSpec &option) {
    switch (option.kind) {
    case PartOptionFlag:
      return addTo(options.flags, option);
    case PartOptionSwitch:
      addTo(options.texts, option);
      options.texts[option.name]->setValueExpectedFlag(llvm::cl::ValueOptional);
      return options.texts[option.name]->setInitialValue("auto");
    case PartOptionCount:
      return addTo(options.counts, option);
    case PartOptionText:
      return addTo(options.texts, option);
    case PartOptionList:
      return addTo(options.lists, option);
    }
  }

  SharedSpec spec;
  PartOptions options;
};
} // namespace

template <typename T>
static const T *lookup(const PartOptions::Table<T> &table, const char *name) {
  auto found = table.find(name);
  return found == table.end() ? nullptr : found->second.get();
}

bool partOptionFlag(const PartOptions *options, const char *name) {
  const auto *option = lookup(options->flags, name);
  return option && option->getValue();
}

bool partOptionSwitch(const PartOptions *options, const char *name,
                      bool byDefault) {
  const auto *option = lookup(options->texts, name);
  if (!option || option->getValue() == "auto")
    return byDefault;
  return StringRef(option->getValue()).lower() != "false" &&
         option->getValue() != "0";
}

unsigned partOptionCount(const PartOptions *options, const char *name) {
  const auto *option = lookup(options->counts, name);
  return option ? option->getValue() : 0;
}

const char *partOptionText(const PartOptions *options, const char *name) {
  const auto *option = lookup(options->texts, name);
  return option && !option->empty() ? option->c_str() : nullptr;
}

const char *partOptionItem(const PartOptions *options, const char *name,
                           size_t index) {
  const auto *option = lookup(options->lists, name);
  return option && index < option->size() ? (*option)[index].c_str() : nullptr;
}

const PartPassSpec *partOptionsOwner(const PartOptions *options) {
  return options->owner;
}

static SharedSpec share(const PartPassSpec *spec, void (*release)(void *)) {
  return {spec, [release](const PartPassSpec *unused) {
            if (release)
              release(const_cast<PartPassSpec *>(unused));
          }};
}

void partBridgeRegisterPass(const PartPassSpec *spec, void (*release)(void *)) {
  registerPass([shared = share(spec, release)] {
    return std::make_unique<SpecPass>(shared);
  });
}

bool partBridgeHasPass(const char *name) { return PassInfo::lookup(name); }

MlirPass partBridgeCreatePass(const PartPassSpec *spec, void (*release)(void *),
                              MlirStringRef options, MlirStringCallback onError,
                              void *userData) {
  auto pass = std::make_unique<SpecPass>(share(spec, release));
  std::string problem;
  if (succeeded(
          pass->initializeOptions(unwrap(options), [&](const Twine &text) {
            problem = text.str();
            return failure();
          })))
    return wrap(pass.release());
  if (onError)
    onError(wrap(StringRef(problem).trim()), userData);
  return {nullptr};
}

void partBridgeInsertUpstreamDialects(MlirDialectRegistry registry) {
  unwrap(registry)
      ->insert<func::FuncDialect, tensor::TensorDialect, tosa::TosaDialect>();
}
