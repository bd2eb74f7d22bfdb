#include "runtime/cuda/device.hpp"

#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/reservation.hpp"
#include "runtime/support/error.hpp"

namespace gcac::cuda {
namespace {

constexpr int oldest_driver = 12000;

Properties read_properties(int device) {
  const auto read = [&](int which) {
    int value = 0;
    check(driver().cuDeviceGetAttribute(&value, which, device), "describe itself");
    return value;
  };
  char name[256] = {};
  check(driver().cuDeviceGetName(name, sizeof name - 1, device), "describe itself");
  return {.name = name,
          .sm = 10 * read(attribute::sm_major) + read(attribute::sm_minor),
          .multiprocessors = read(attribute::multiprocessors),
          .shared_per_block = read(attribute::shared_per_block),
          .has_watchdog = read(attribute::has_watchdog) != 0,
          .has_virtual_memory = read(attribute::has_virtual_memory) != 0};
}

Error too_little_memory(const Device& device, double bytes, std::string_view what) {
  return machine_error("{} needs {} of GPU memory, but the {} has {} free", what, byte_count(bytes),
                       device.properties().name, byte_count(double(device.free_memory())));
}

std::shared_ptr<void> make_event(const Device& device) {
  device.activate();
  Handle event = nullptr;
  check(driver().cuEventCreate(&event, 0), "make a timer");
  return {event, [device](Handle handle) { driver().cuEventDestroy(handle); }};
}

}  // namespace

int driver_version() {
  int version = 0;
  if (driver().problem.empty()) driver().cuDriverGetVersion(&version);
  return version;
}

std::optional<std::string> why_no_gpu(int ordinal) {
  if (!driver().problem.empty()) return driver().problem;
  int version = 0;
  int count = 0;
  int code = driver().cuInit(0);
  if (code == result::success) code = driver().cuDriverGetVersion(&version);
  if (code == result::success) code = driver().cuDeviceGetCount(&count);
  if (code != result::success) return "NVIDIA's driver reports: " + describe(code);
  if (version < oldest_driver)
    return formatted("NVIDIA's driver is too old (it serves CUDA {}.{}, and gcac needs {}); update it",
                     version / 1000, version % 1000 / 10, oldest_driver / 1000);
  if (count == 0) return "NVIDIA's driver finds no GPU";
  if (ordinal < 0 || ordinal >= count)
    return formatted("there is no device {}; the devices are numbered from 0 to {}", ordinal, count - 1);
  return std::nullopt;
}

bool seems_to_have_gpu() {
  return driver().is_installed && (!driver().problem.empty() || driver().cuInit(0) != result::no_device);
}

int device_count() {
  int count = 0;
  if (!why_no_gpu()) check(driver().cuDeviceGetCount(&count), "count its devices");
  return count;
}

int first_gpus_sm() { return why_no_gpu() ? 0 : read_properties(0).sm; }

struct Device::Context {
  explicit Context(int ordinal) {
    if (const auto reason = why_no_gpu(ordinal)) throw machine_error("no GPU can be used: {}", *reason);
    check(driver().cuDeviceGet(&device, ordinal), "start");
    properties = read_properties(device);
    check(driver().cuDevicePrimaryCtxRetain(&handle, device), "start");
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { driver().cuDevicePrimaryCtxRelease(device); }

  int device = 0;
  Handle handle = nullptr;
  Properties properties;
};

Device::Device(int ordinal) : context_(std::make_shared<Context>(ordinal)) { activate(); }

int Device::ordinal() const { return context_->device; }

const Properties& Device::properties() const { return context_->properties; }

void Device::activate() const { check(driver().cuCtxSetCurrent(context_->handle), "start"); }

std::size_t Device::free_memory() const {
  activate();
  std::size_t free = 0;
  std::size_t total = 0;
  check(driver().cuMemGetInfo(&free, &total), "report its memory");
  return free;
}

void Device::require_memory(double bytes, std::string_view what) const {
  if (bytes > double(free_memory())) throw too_little_memory(*this, bytes, what);
}

void Device::synchronize() const {
  activate();
  check(driver().cuStreamSynchronize(nullptr), "finish its work");
}

void Device::synchronize_all() const {
  activate();
  check(driver().cuCtxSynchronize(), "finish its work");
}

// Until the driver is started, a thread has no context, and these calls fail harmlessly.
KeptContext::KeptContext() {
  if (driver().problem.empty()) driver().cuCtxGetCurrent(&context_);
}

KeptContext::~KeptContext() {
  if (driver().problem.empty()) driver().cuCtxSetCurrent(context_);
}

Buffer::Buffer(const Device& device, std::size_t size) {
  if (size == 0) return;
  device.activate();
  Address address = 0;
  const int code = driver().cuMemAlloc(&address, size);
  if (code == result::out_of_memory) throw too_little_memory(device, double(size), "a buffer");
  check(code, "allocate memory");
  allocation_.reset(new Allocation{device, address, size});
}

Buffer Buffer::reserved(const Device& device, std::size_t size) {
  Buffer buffer;
  if (size == 0 || !device.properties().has_virtual_memory) {
    buffer = Buffer(device, size);
    buffer.fill(0);
    return buffer;
  }
  const auto reservation = std::make_shared<Reservation>(device, size);
  buffer.allocation_.reset(new Allocation{device, reservation->address(), size, reservation});
  return buffer;
}

void Buffer::commit(std::size_t offset, std::size_t size) {
  if (prepare(offset, size) && allocation_->reservation) allocation_->reservation->commit(offset, size);
}

void Buffer::Free::operator()(const Allocation* allocation) const {
  // An address names its own context, so this needs no activation, which could throw.
  if (!allocation->reservation) driver().cuMemFree(allocation->address);
  delete allocation;
}

bool Buffer::prepare(std::size_t offset, std::size_t size) const {
  ensure(offset <= this->size() && size <= this->size() - offset, "a range lies within its device buffer");
  if (size > 0) allocation_->device.activate();
  return size > 0;
}

void Buffer::fill(std::uint8_t byte, std::size_t offset, std::size_t size) {
  if (prepare(offset, size))
    check(driver().cuMemsetD8Async(address(offset), byte, size, nullptr), "fill memory");
}

void Buffer::fill_words(std::uint32_t word, std::size_t offset, std::size_t size) {
  ensure(offset % 4 == 0 && size % 4 == 0, "a fill covers whole words");
  if (prepare(offset, size))
    check(driver().cuMemsetD32Async(address(offset), word, size / 4, nullptr), "fill memory");
}

void Buffer::copy_from(const Buffer& source, std::size_t size, std::size_t source_offset,
                       std::size_t offset) {
  if (source.prepare(source_offset, size) && prepare(offset, size))
    check(driver().cuMemcpyDtoDAsync(address(offset), source.address(source_offset), size, nullptr),
          "copy memory");
}

void Buffer::upload(const void* source, std::size_t size, std::size_t offset) {
  if (prepare(offset, size)) check(driver().cuMemcpyHtoD(address(offset), source, size), "receive data");
}

void Buffer::download(void* destination, std::size_t size, std::size_t offset) const {
  if (prepare(offset, size)) check(driver().cuMemcpyDtoH(destination, address(offset), size), "return data");
}

Timer::Timer(const Device& device) : device_(device), start_(make_event(device)), stop_(make_event(device)) {
  restart();
}

void Timer::restart() {
  device_.activate();
  check(driver().cuEventRecord(start_.get(), nullptr), "start a timer");
}

double Timer::seconds() {
  device_.activate();
  float milliseconds = 0;
  check(driver().cuEventRecord(stop_.get(), nullptr), "stop a timer");
  check(driver().cuEventSynchronize(stop_.get()), "finish its work");
  check(driver().cuEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "read a timer");
  return milliseconds / 1e3;
}

}  // namespace gcac::cuda
