// One pass class for every pass, driven by a PartPassSpec.
#include "Bridge/Bridge.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

struct PartOptions {
  template <typename T> using Table = llvm::StringMap<std::unique_ptr<T>>;
  Table<Pass::Option<bool>> flags;
  Table<Pass::Option<unsigned>> counts;
  Table<Pass::Option<std::string>> texts;
  Table<Pass::ListOption<std::string>> lists;
};

namespace {
class SpecPass : public OperationPass<ModuleOp> {
public:
  explicit SpecPass(const PartPassSpec *spec)
      : OperationPass(TypeID::getFromOpaquePointer(spec)), spec(spec) {
    for (const PartOptionSpec *table : {spec->options, spec->sharedOptions})
      for (; table && table->name; ++table)
        addOption(*table);
  }

  StringRef getName() const override { return spec->name; }
  StringRef getArgument() const override { return spec->name; }
  StringRef getDescription() const override { return spec->summary; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<func::FuncDialect>();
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
    case PartOptionCount:
      return addTo(options.counts, option);
    case PartOptionText:
      return addTo(options.texts, option);
    case PartOptionList:
      return addTo(options.lists, option);
    }
  }

  const PartPassSpec *spec;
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

bool partOptionIsGiven(const PartOptions *options, const char *name) {
  const auto *flag = lookup(options->flags, name);
  const auto *count = lookup(options->counts, name);
  return (flag && flag->hasValue()) || (count && count->hasValue());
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

void partBridgeRegisterPass(const PartPassSpec *spec) {
  registerPass([spec] { return std::make_unique<SpecPass>(spec); });
}
