// What a firmware links beside ExecuTorch: a custom kernel, and delegates whose
// blobs are programs themselves.
#include <executorch/extension/data_loader/buffer_data_loader.h>
#include <executorch/extension/module/module.h>
#include <executorch/runtime/backend/interface.h>
#include <executorch/runtime/core/exec_aten/util/tensor_util.h>
#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/kernel/operator_registry.h>

#include <cmath>

using namespace executorch::extension;
using namespace executorch::runtime;

namespace {
void scaledSoftsign(KernelRuntimeContext &context, Span<EValue *> stack) {
  if (stack.size() != 4 || stack[2] != stack[3])
    return context.fail(Error::InvalidProgram);
  const auto &x = stack[0]->toTensor();
  const auto &out = stack[2]->toTensor();
  if (resize_tensor(out, x.sizes()) != Error::Ok)
    return context.fail(Error::InvalidArgument);
  const float *items = x.const_data_ptr<float>();
  for (ssize_t i = 0; i < x.numel(); ++i)
    out.mutable_data_ptr<float>()[i] = static_cast<float>(
        stack[1]->toDouble() * items[i] / (1 + std::fabs(items[i])));
}

class Nested : public BackendInterface {
public:
  bool is_available() const override { return true; }

  Result<DelegateHandle *> init(BackendInitContext &, FreeableBuffer *blob,
                                ArrayRef<CompileSpec>) const override {
    return new Module(
        std::make_unique<BufferDataLoader>(blob->data(), blob->size()));
  }

  Error execute(BackendExecutionContext &, DelegateHandle *handle,
                Span<EValue *> arguments) const override {
    auto *module = static_cast<Module *>(handle);
    size_t count = module->method_meta("forward")->num_inputs();
    std::vector<EValue> inputs;
    inputs.reserve(count);
    for (size_t i = 0; i < count; ++i)
      inputs.push_back(*arguments[i]);
    auto results = module->forward(inputs);
    if (!results.ok() || count + results->size() != arguments.size())
      return Error::InvalidProgram;
    for (const EValue &result : *results) {
      EValue &to = *arguments[count++];
      if (!result.isTensor()) {
        to = result;
        continue;
      }
      ET_CHECK_OK_OR_RETURN_ERROR(
          resize_tensor(to.toTensor(), result.toTensor().sizes()));
      ET_CHECK_OK_OR_RETURN_ERROR(
          internal::copy_tensor_data(to.toTensor(), result.toTensor()));
    }
    return Error::Ok;
  }

  void destroy(DelegateHandle *handle) const override {
    delete static_cast<Module *>(handle);
  }
};
} // namespace

extern "C" bool registerExtensions() {
  static Nested nested;
  for (const char *name :
       {"ExecutorBackend", "MPSBackend", "NeuropilotBackend"})
    if (register_backend({name, &nested}) != Error::Ok)
      return false;
  return register_kernel(Kernel("corpus::scaled_softsign.out",
                                scaledSoftsign)) == Error::Ok;
}
