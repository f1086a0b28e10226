// Runs .pte files as an app on a device does, with the libraries of
// ExecuTorch's wheel. device.py starts it, and sends it commands.
//
// usage: device_runner THREADS
//
// Both directions carry 64-bit integers, and strings that follow their length.
// The first failure ends the process.
#include <executorch/extension/data_loader/buffer_data_loader.h>
#include <executorch/extension/data_loader/file_data_loader.h>
#include <executorch/extension/data_loader/mmap_data_loader.h>
#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>
#include <executorch/runtime/backend/backend_options_map.h>
#include <executorch/runtime/backend/options.h>
#include <executorch/runtime/platform/runtime.h>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <map>

// The wheel has the library of the thread pool, but not its header.
namespace executorch::extension::threadpool {
class ThreadPool {
public:
  bool _unsafe_reset_threadpool(uint32_t count);
};
ThreadPool *get_threadpool();
} // namespace executorch::extension::threadpool

using namespace executorch::extension;
using namespace executorch::runtime;
using executorch::aten::ScalarType;
using executorch::aten::Tensor;

namespace {
void require(bool holds, const char *step, Error error = Error::Ok) {
  if (holds)
    return;
  (void)fprintf(stderr, "%s failed: 0x%x\n", step, unsigned(error));
  _exit(1);
}

void require(Error error, const char *step) {
  require(error == Error::Ok, step, error);
}

template <typename T> T take(Result<T> result, const char *step) {
  require(result.error(), step);
  return std::move(result.get());
}

// The pipes

int64_t getInt() {
  int64_t number = 0;
  require(fread(&number, sizeof(number), 1, stdin) == 1, "reading");
  return number;
}

std::string getString() {
  std::string text(getInt(), '\0');
  require(fread(text.data(), 1, text.size(), stdin) == text.size(), "reading");
  return text;
}

template <typename T> std::vector<T> getList() {
  std::vector<T> items(getInt());
  for (T &item : items)
    item = static_cast<T>(getInt());
  return items;
}

void putInt(int64_t number) {
  (void)fwrite(&number, sizeof(number), 1, stdout);
}

void putBytes(const void *bytes, size_t count) {
  putInt(static_cast<int64_t>(count));
  (void)fwrite(bytes, 1, count, stdout);
}

template <typename List> void putList(const List &items) {
  putInt(static_cast<int64_t>(items.size()));
  for (auto item : items)
    putInt(item);
}

// Memory that is aligned to 16 bytes and no more, starts as NaNs, and ends at a
// page that cannot be read. Once freed it is never mapped again.

constexpr size_t Alignment = 16, Page = 65536;

size_t roundUp(size_t bytes, size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

uint8_t *allocateGuarded(size_t bytes) {
  size_t room = roundUp(bytes + 1, Page);
  auto *start = static_cast<uint8_t *>(mmap(
      nullptr, room + Page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  require(mprotect(start, room, PROT_READ | PROT_WRITE) == 0, "mapping");
  uint8_t *data = start + room - roundUp(bytes, Alignment);
  memset(data, 0xFF, bytes);
  return data;
}

void freeGuarded(void *, void *data, size_t bytes) {
  size_t room = roundUp(bytes + 1, Page);
  uint8_t *end = static_cast<uint8_t *>(data) + roundUp(bytes, Alignment);
  require(mmap(end - room, room, PROT_NONE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED,
          "unmapping");
}

// The worst that a file or mapped loader may do: each segment ends at a page
// that cannot be read, and is gone as soon as it is freed.
class GuardedLoader : public DataLoader {
public:
  explicit GuardedLoader(FileDataLoader file) : file(std::move(file)) {}

  Result<FreeableBuffer> load(size_t offset, size_t bytes,
                              const SegmentInfo &info) const override {
    uint8_t *data = allocateGuarded(bytes);
    require(load_into(offset, bytes, info, data), "loading a segment");
    return FreeableBuffer(data, bytes, freeGuarded);
  }

  Error load_into(size_t offset, size_t bytes, const SegmentInfo &info,
                  void *to) const override {
    return file.load_into(offset, bytes, info, to);
  }

  Result<size_t> size() const override { return file.size(); }

private:
  FileDataLoader file;
};

struct Arenas {
  std::vector<FreeableBuffer> blocks;
  std::vector<Span<uint8_t>> spans;
  std::unique_ptr<HierarchicalAllocator> allocator;
};

class LoadedProgram {
public:
  // Reads its settings, in the order of `Settings` in device.py.
  explicit LoadedProgram(const std::string &path) {
    std::string loader = getString();
    hasGuardedArenas = getInt();
    sharesArenas = getInt();
    require(options.set_option("weight_cache_enabled", getInt() != 0), "cache");
    require(options.set_option("workspace_sharing_mode", int(getInt())),
            "workspace");
    if (std::string cache = getString(); !cache.empty())
      require(options.set_option("packed_cache_path", cache.c_str()), "path");
    require(backends.set_options("XnnpackBackend", options.view()), "options");
    module = std::make_unique<Module>(open(path, loader), nullptr, nullptr,
                                      nullptr, nullptr, sharesArenas);
    require(module->load(backends, Program::Verification::InternalConsistency),
            "loading the program");
  }

  // As in an app, a method is loaded when it is first needed.
  Module &withMethod(const std::string &name) {
    if (!module->is_method_loaded(name))
      require(module->load_method(name,
                                  hasGuardedArenas ? arenasOf(name) : nullptr),
              "loading the method");
    return *module;
  }

private:
  std::unique_ptr<DataLoader> open(const std::string &path,
                                   const std::string &kind) {
    if (kind == "mapped")
      return std::make_unique<MmapDataLoader>(
          take(MmapDataLoader::from(path.c_str(),
                                    MmapDataLoader::MlockConfig::NoMlock),
               "mapping the file"));
    FileDataLoader file = take(FileDataLoader::from(path.c_str()), "opening");
    if (kind == "file")
      return std::make_unique<FileDataLoader>(std::move(file));
    auto guarded = std::make_unique<GuardedLoader>(std::move(file));
    if (kind == "guarded")
      return guarded;
    require(kind == "buffer", "choosing a loader");
    contents = std::make_unique<FreeableBuffer>(
        take(guarded->load(0, take(guarded->size(), "sizing"), {}), "reading"));
    return std::make_unique<BufferDataLoader>(contents->data(),
                                              contents->size());
  }

  HierarchicalAllocator *arenasOf(const std::string &name) {
    Arenas &found = arenas[sharesArenas ? "" : name];
    if (found.allocator)
      return found.allocator.get();
    std::map<size_t, size_t> sizes;
    for (const std::string &other : take(module->method_names(), "listing")) {
      MethodMeta meta = take(module->method_meta(other), "describing");
      for (size_t i = 0; (sharesArenas || other == name) &&
                         i < meta.num_memory_planned_buffers();
           ++i)
        sizes[i] = std::max<size_t>(
            sizes[i], take(meta.memory_planned_buffer_size(i), "sizing"));
    }
    for (auto [index, bytes] : sizes) {
      found.spans.emplace_back(allocateGuarded(bytes), bytes);
      found.blocks.emplace_back(found.spans.back().data(), bytes, freeGuarded);
    }
    found.allocator = std::make_unique<HierarchicalAllocator>(
        Span<Span<uint8_t>>(found.spans.data(), found.spans.size()));
    return found.allocator.get();
  }

  bool hasGuardedArenas, sharesArenas;
  BackendOptions<3> options;
  LoadBackendOptionsMap backends;
  std::unique_ptr<FreeableBuffer> contents;
  std::map<std::string, Arenas> arenas;
  std::unique_ptr<Module> module; // last, so that it goes first
};

// Values start with ExecuTorch's tag.

EValue getValue(std::vector<TensorPtr> &tensors) {
  auto tag = static_cast<Tag>(getInt());
  if (tag == Tag::Tensor) {
    auto type = static_cast<ScalarType>(getInt());
    auto sizes = getList<executorch::aten::SizesType>();
    auto order = getList<executorch::aten::DimOrderType>();
    auto bytes = std::make_shared<std::string>(getString());
    tensors.push_back(for_blob(bytes->data(), std::move(sizes), type)
                          .dim_order(std::move(order))
                          .deleter([bytes](void *) {})
                          .make_tensor_ptr());
    return *tensors.back();
  }
  int64_t bits = getInt();
  double real = 0;
  memcpy(&real, &bits, sizeof(real));
  return tag == Tag::Int      ? EValue(bits)
         : tag == Tag::Bool   ? EValue(bits != 0)
         : tag == Tag::Double ? EValue(real)
                              : EValue();
}

void putValue(const EValue &value) {
  putInt(static_cast<int64_t>(value.tag));
  if (value.isTensor()) {
    const Tensor &tensor = value.toTensor();
    putInt(static_cast<int64_t>(tensor.scalar_type()));
    putList(tensor.sizes());
    putList(tensor.dim_order());
    return putBytes(tensor.const_data_ptr(), tensor.nbytes());
  }
  int64_t bits =
      value.isInt() ? value.toInt() : value.isBool() && value.toBool();
  if (value.isDouble())
    memcpy(&bits, &value.payload.copyable_union.as_double, sizeof(bits));
  putInt(bits);
}

int64_t threadNanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (now.tv_sec * 1'000'000'000) + now.tv_nsec;
}

void call(LoadedProgram &program) {
  std::string name = getString();
  std::vector<TensorPtr> tensors;
  std::vector<EValue> inputs(getInt());
  for (EValue &input : inputs)
    input = getValue(tensors);
  Module &module = program.withMethod(name);
  int64_t start = threadNanoseconds();
  std::vector<EValue> results = take(module.execute(name, inputs), "running");
  putInt(threadNanoseconds() - start);
  putInt(static_cast<int64_t>(results.size()));
  for (const EValue &result : results)
    putValue(result);
}

void putState(LoadedProgram &program) {
  std::string name = getString();
  // Module has no other way to a buffer.
  // NOLINTNEXTLINE(clang-diagnostic-deprecated-declarations)
  Method *method = take(program.withMethod(name).method(name), "finding");
  putValue(take(method->get_attribute(getString()), "finding the state"));
}
} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): an abort fails the test.
int main(int argc, char **argv) {
  require(argc == 2, "reading the arguments");
  mallopt(M_PERTURB, 0x7F); // freed floats are huge or NaN, new pointers wild
  runtime_init();
  threadpool::get_threadpool()->_unsafe_reset_threadpool(
      strtoul(argv[1], nullptr, 10));
  std::map<int64_t, std::unique_ptr<LoadedProgram>> programs;
  for (int command; (command = getchar()) != EOF;) {
    std::unique_ptr<LoadedProgram> &program = programs[getInt()];
    if (command == 'l')
      program = std::make_unique<LoadedProgram>(getString());
    else if (command == 'm')
      program->withMethod(getString());
    else if (command == 'c')
      call(*program);
    else if (command == 's')
      putState(*program);
    else
      program.reset();
    putInt(command);
    (void)fflush(stdout);
  }
}
