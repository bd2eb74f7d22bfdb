#include <array>
#include <cstring>
#include <map>
#include <numeric>
#include <set>

#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/cuda/side_stream.hpp"
#include "runtime/jit/compile.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::cuda {
namespace {

using testing::contains;
using testing::error_of;

// A driver that counts what is held, and fails at one call of our choosing.
class FakeDriver {
 public:
  FakeDriver() {
    active = this;
#define GCAC_FAKE(name, suffix, ...) table_.name = [](__VA_ARGS__) { return active->call(#name); };
    GCAC_DRIVER_FUNCTIONS(GCAC_FAKE)
#undef GCAC_FAKE
    table_.cuGetErrorString = [](int, const char** text) { return *text = "planted fault", 0; };
    table_.cuDriverGetVersion = [](int* out) {
      return *out = active->version, active->call("cuDriverGetVersion");
    };
    table_.cuDeviceGetCount = [](int* out) {
      return *out = active->devices, active->call("cuDeviceGetCount");
    };
    table_.cuDeviceGetName = [](char* out, int size, int) {
      std::strncpy(out, "Fake", size);
      return active->call("cuDeviceGetName");
    };
    table_.cuDeviceGetAttribute = [](int* out, int, int) {
      return *out = 1 << 17, active->call("cuDeviceGetAttribute");
    };
    table_.cuMemGetInfo = [](std::size_t* free, std::size_t*) {
      return *free = 2'000'000, active->call("cuMemGetInfo");
    };
    table_.cuMemAlloc = [](Address*, std::size_t size) {
      return size > 2'000'000 ? result::out_of_memory : active->call("cuMemAlloc");
    };
    table_.cuMemGetAllocationGranularity = [](std::size_t* size, const MemoryKind*, int) {
      return *size = 4096, active->call("cuMemGetAllocationGranularity");
    };
    replace_driver(&table_);
  }
  FakeDriver(const FakeDriver&) = delete;
  FakeDriver& operator=(const FakeDriver&) = delete;
  ~FakeDriver() { replace_driver(nullptr); }

  bool all_released() {
    return done["cuDevicePrimaryCtxRetain"] == done["cuDevicePrimaryCtxRelease"] &&
           done["cuMemAlloc"] == done["cuMemFree"] && done["cuModuleLoadData"] == done["cuModuleUnload"] &&
           done["cuEventCreate"] == done["cuEventDestroy"] &&
           done["cuStreamCreate"] == done["cuStreamDestroy"] &&
           done["cuMemAddressReserve"] == done["cuMemAddressFree"] &&
           done["cuMemCreate"] == done["cuMemRelease"] && done["cuMemMap"] == done["cuMemUnmap"];
  }

  int version = 13000;
  int devices = 1;
  int failing_call = -1;
  int code = 999;
  int calls = 0;
  std::map<std::string, int> done;

 private:
  int call(const std::string& name) {
    static const std::set<std::string> releases = {
        "cuDevicePrimaryCtxRelease", "cuMemFree",        "cuModuleUnload", "cuEventDestroy",
        "cuStreamDestroy",           "cuMemAddressFree", "cuMemRelease",   "cuMemUnmap"};
    // Nothing more can be done about a release that fails, so it counts.
    const bool fails = calls++ == failing_call;
    if (!fails || releases.contains(name)) ++done[name];
    return fails ? code : result::success;
  }

  static inline FakeDriver* active = nullptr;
  Driver table_;
};

void use_every_call(const std::function<void()>& before_releasing = [] {}) {
  const Device device;
  device.require_memory(100, "the job");
  Buffer first = Buffer::of(device, std::vector<int>(16));
  Buffer second(device, 64);
  const Kernel kernel = Binary(device, "image").kernel("step");
  Timer timer(device);
  first.fill(1);
  first.fill_words(2, 4, 8);
  second.copy_from(first);
  kernel.blocks_per_multiprocessor(32, 100'000);
  kernel.launch({1, 32}, first, 5);
  timer.seconds();
  device.synchronize();
  device.synchronize_all();
  second.download<int>();
  Buffer sparse = Buffer::reserved(device, 1 << 30);
  sparse.commit(5000, 100);
  sparse.commit(0, 20000);
  const SideStream side;
  std::array<std::byte, 8> bytes = {};
  side.upload(sparse.address(), bytes);
  side.download(sparse.address(), bytes);
  before_releasing();
  const KeptContext kept;
}

TEST_CASE("each driver call that fails gives a clear error and leaks nothing") {
  int working_calls = 0;
  int all_calls = 0;
  {
    FakeDriver fake;
    use_every_call([&] { working_calls = fake.calls; });
    all_calls = fake.calls;
    REQUIRE(fake.all_released());
#define GCAC_WAS_CALLED(name, suffix, ...) \
  CHECK((fake.done[#name] > 0 || #name == std::string("cuGetErrorString")));
    GCAC_DRIVER_FUNCTIONS(GCAC_WAS_CALLED)
#undef GCAC_WAS_CALLED
  }
  for (int call = 0; call < all_calls; ++call) {
    FakeDriver fake;
    fake.failing_call = call;
    const std::string error = error_of([] { use_every_call(); });
    CAPTURE(call, error);
    CHECK(contains(error, call < working_calls ? "planted fault (CUDA error 999)" : "no error"));
    CHECK(fake.all_released());
  }
}

TEST_CASE("a thread gets its context back", "[gpu]") {
  const auto current = [] {
    Handle context = nullptr;
    driver().cuCtxGetCurrent(&context);
    return context;
  };
  const Device device;
  Handle own = current();
  {
    const KeptContext kept;
    driver().cuCtxSetCurrent(nullptr);
  }
  CHECK((own != nullptr && current() == own));
}

TEST_CASE("the reason for having no GPU is given") {
  CHECK(contains(load_driver("libcuda-absent.so").problem, "driver is not installed"));
  CHECK(contains(load_driver("libm.so.6").problem, "too old (it lacks cuInit)"));
  FakeDriver fake;
  CHECK(!why_no_gpu());
  CHECK(contains(error_of([] { const Device device(1); }), "there is no device 1"));
  fake.devices = 0;
  CHECK(why_no_gpu() == "NVIDIA's driver finds no GPU");
  fake.version = 11040;
  CHECK(contains(error_of([] { const Device device; }), "too old (it serves CUDA 11.4"));
  CHECK(device_count() == 0);
}

TEST_CASE("what does not fit on the GPU says how much it needs and how much is free") {
  const FakeDriver fake;
  const Device device;
  CHECK(error_of([&] { const Buffer buffer(device, 3'000'000'000); }) ==
        "error: a buffer needs 3 GB of GPU memory, but the Fake has 2 MB free");
  CHECK(contains(error_of([&] { device.require_memory(5e12, "the grid"); }), "the grid needs 5 TB"));
}

TEST_CASE("a fault of ours on the GPU is a bug, and code too new for the driver is not") {
  const FakeDriver fake;
  CHECK_THROWS_AS(check(result::illegal_address, "finish"), std::logic_error);
  CHECK_THROWS_AS(Buffer(Device(), 8).fill(0, 4, 5), std::logic_error);
  CHECK(contains(error_of([] { check(result::unsupported_ptx_version, "load code"); }), "update the driver"));
}

TEST_CASE("buffers are filled and copied at offsets", "[gpu]") {
  const Device device;
  Buffer first(device, 16);
  Buffer second = Buffer::of(device, std::vector<unsigned>{1, 2, 3, 4});
  first.fill(0xFF);
  first.fill_words(7, 4, 4);
  first.copy_from(second, 4, 12, 8);
  first.upload(std::vector<std::uint8_t>{0}, 15);
  CHECK(first.download<unsigned>() == std::vector<unsigned>{0xFFFFFFFF, 7, 4, 0x00FFFFFF});
  CHECK(contains(error_of([&] { const Buffer huge(device, 1ULL << 45); }), "needs 35.2 TB"));
}

TEST_CASE("a kernel takes typed arguments or a struct, and large shared memory", "[gpu]") {
  constexpr std::string_view source = R"(
    struct Job { int* values; int count; };
    extern "C" __global__ void reverse(const Job job) {
      extern __shared__ int copy[];
      for (int i = threadIdx.x; i < job.count; i += blockDim.x) copy[i] = job.values[i];
      __syncthreads();
      for (int i = threadIdx.x; i < job.count; i += blockDim.x) job.values[i] = copy[job.count - 1 - i];
    }
    extern "C" __global__ void add(int* values, char amount) { values[blockIdx.y] += amount; })";
  const Device device;
  const bool ptx = GENERATE(false, true);
  const Binary binary(device, jit::compile_cuda(source, device.properties().sm, {.ptx = ptx}).image);
  std::vector<int> values(15'000);
  std::iota(values.begin(), values.end(), 0);
  const Buffer buffer = Buffer::of(device, values);
  const struct {
    std::uint64_t values;
    int count;
  } job{buffer.address(), 15'000};
  const Kernel reverse = binary.kernel("reverse");
  Timer timer(device);
  reverse.launch_bytes({1, 128, buffer.size()}, std::as_bytes(std::span(&job, 1)));
  binary.kernel("add").launch({.grid = {1, 2}}, buffer, char(3));
  CHECK(timer.seconds() > 0);
  std::reverse(values.begin(), values.end());
  values[0] += 3, values[1] += 3;
  CHECK(buffer.download<int>() == values);
  CHECK(reverse.blocks_per_multiprocessor(128, buffer.size()) > 0);
  CHECK(reverse.blocks_per_multiprocessor(128, 1 << 20) == 0);
  CHECK(contains(testing::gcac({"doctor"}).out, "cuda back end works"));
}

}  // namespace
}  // namespace gcac::cuda
