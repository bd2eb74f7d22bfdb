#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/cpu/library.hpp"
#include "runtime/cpu/memory.hpp"
#include "runtime/cpu/parallel_for.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/engine/device.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/words.hpp"

namespace gcac {
namespace {

// Waking a thread costs about as much as this many operations.
constexpr double work_for_a_thread = 60000;
// Enough that threads of uneven speeds finish together.
constexpr std::int64_t parts_a_thread = 16;

using Entry = void(const void* arguments, std::int64_t first, std::int64_t last, std::int64_t parts);

// Local launches over the same cells wait here until they fill a wavefront, or a result is needed.
class Launches {
 public:
  explicit Launches(int most_threads) : most_threads_(most_threads) {}

  void add(Entry* entry, std::span<const std::int64_t> arguments, const Launch& launch) {
    // Runs that go side by side have a thread each.
    const int threads = cpu::is_in_parallel() ? 1 : most_threads_;
    if (!launch.local ||
        (threads == 1 && launch.local->lines.bytes * launch.local->lines.count() <= cache_bytes())) {
      finish();
      return run(entry, arguments.data(), threads_for(launch.work, threads), launch.most_parts);
    }
    if (!waiting_.empty() && !can_join(*launch.local, threads)) finish();
    local_ = waiting_.empty() ? *launch.local : joined_with(*launch.local);
    threads_ = threads;
    work_ += launch.work;
    waiting_.push_back({entry, {arguments.begin(), arguments.end()}});
    if (!can_join(local_, threads)) finish();
  }

  void finish() {
    if (waiting_.empty()) return;
    const std::vector<Call> calls = std::exchange(waiting_, {});
    const int used = threads_for(std::exchange(work_, 0), threads_);
    if (calls.size() == 1) return run(calls[0].entry, calls[0].arguments.data(), used);
    const std::int64_t lines = local_.lines.count();
    cpu::Wavefront(local_.lines, used, cache_bytes())
        .run(int(calls.size()), [&](int pass, std::int64_t first, std::int64_t last) {
          calls[pass].entry(calls[pass].arguments.data(), first, last, lines);
        });
  }

 private:
  struct Call {
    Entry* entry;
    std::vector<std::int64_t> arguments;
  };

  // Half of a core's own, since its sets fill unevenly and two threads may share it.
  static std::int64_t cache_bytes() {
    static const std::int64_t bytes = cpu::core_cache_bytes() / 2;
    return bytes;
  }

  // It is all threads or one, so that each finds the same rows in its cache at every launch.
  static int threads_for(double work, int threads) { return work < 2 * work_for_a_thread ? 1 : threads; }

  static void run(Entry* entry, const void* arguments, int used, std::int64_t most_parts = INT64_MAX) {
    if (used == 1) return entry(arguments, 0, 1, 1);
    const std::int64_t parts = std::clamp<std::int64_t>(most_parts, used, used * parts_a_thread);
    cpu::parallel_for(used, parts,
                      [&](std::int64_t first, std::int64_t last) { entry(arguments, first, last, parts); });
  }

  LocalLaunch joined_with(LocalLaunch other) const {
    cpu::Lines& lines = other.lines;
    lines.across.reach = std::max(lines.across.reach, local_.lines.across.reach);
    lines.along.reach = std::max(lines.along.reach, local_.lines.along.reach);
    lines.bytes = std::max(lines.bytes, local_.lines.bytes);
    return other;
  }

  bool can_join(const LocalLaunch& other, int threads) const {
    const auto cells = [](const LocalLaunch& of) {
      return std::tie(of.grid, of.first, of.lines.across.length, of.lines.along.length);
    };
    return threads == threads_ && cells(other) == cells(local_) &&
           std::ssize(waiting_) <
               cpu::Wavefront(joined_with(other).lines, threads, cache_bytes()).most_passes();
  }

  int most_threads_;
  std::vector<Call> waiting_;
  LocalLaunch local_;
  int threads_ = 1;
  double work_ = 0;
};

class HostMemory final : public Memory {
 public:
  HostMemory(std::shared_ptr<Launches> launches, cpu::Buffer buffer, std::size_t start = 0)
      : launches_(std::move(launches)),
        buffer_(std::make_shared<cpu::Buffer>(std::move(buffer))),
        bytes_(buffer_->as<std::byte>().subspan(start)) {}
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  ~HostMemory() override { launches_->finish(); }

  std::int64_t address() const override { return reinterpret_cast<std::int64_t>(bytes_.data()); }
  std::size_t size() const override { return bytes_.size(); }
  void commit(std::size_t offset, std::size_t size) override { buffer_->commit(offset, size); }
  std::shared_ptr<void> owner() const override { return buffer_; }
  void clear() override { std::memset(finished(), 0, size()); }
  void upload(std::size_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, finished() + offset);
  }
  void download(std::size_t offset, std::span<std::byte> bytes) const override {
    std::copy_n(finished() + offset, bytes.size(), bytes.begin());
  }
  void copy(std::size_t offset, const Memory& source, std::size_t source_offset, std::size_t size) override {
    source.download(source_offset, {finished() + offset, size});
  }

 private:
  std::byte* finished() const {
    launches_->finish();
    return bytes_.data();
  }

  std::shared_ptr<Launches> launches_;
  std::shared_ptr<cpu::Buffer> buffer_;
  std::span<std::byte> bytes_;
};

class HostFunction final : public Function {
 public:
  HostFunction(std::shared_ptr<Launches> launches, Entry* entry)
      : launches_(std::move(launches)), entry_(entry) {}

  void launch(const Launch& launch, std::span<const std::int64_t> arguments) override {
    launches_->add(entry_, arguments, launch);
  }
  int resident_blocks(int /*threads*/) const override { return 1; }

 private:
  std::shared_ptr<Launches> launches_;
  Entry* entry_;
};

class HostLibrary final : public Library {
 public:
  HostLibrary(std::shared_ptr<Launches> launches, std::shared_ptr<const cpu::Library> library)
      : launches_(std::move(launches)), library_(std::move(library)) {}
  HostLibrary(const HostLibrary&) = delete;
  HostLibrary& operator=(const HostLibrary&) = delete;
  ~HostLibrary() override { launches_->finish(); }

  std::unique_ptr<Function> function(const std::string& name) const override {
    return std::make_unique<HostFunction>(launches_, library_->function<Entry>(name));
  }

 private:
  std::shared_ptr<Launches> launches_;
  std::shared_ptr<const cpu::Library> library_;
};

// Lets the runs of a sweep load their code once.
class LoadedImages {
 public:
  std::shared_ptr<const cpu::Library> load(const std::string& image) {
    constexpr std::size_t most_kept = 4;
    const std::scoped_lock lock(mutex_);
    if (const auto found = libraries_.find(image); found != libraries_.end()) return found->second;
    if (libraries_.size() == most_kept) libraries_.clear();
    return libraries_.emplace(image, std::make_shared<const cpu::Library>(image)).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const cpu::Library>> libraries_;
};

class Host final : public Device {
 public:
  Host(int threads, std::shared_ptr<LoadedImages> images)
      : threads_(threads), images_(std::move(images)), launches_(std::make_shared<Launches>(threads)) {}

  Target target() const override { return Target::Cpu; }
  std::string name() const override { return counted(threads_, "CPU thread"); }
  int processors() const override { return threads_; }
  void require_memory(double bytes) const override { cpu::require_memory(bytes, "this run"); }
  // A load waits for any recent store whose address has the same low bits. Large buffers would all begin
  // alike.
  std::unique_ptr<Memory> allocate(std::size_t size) override {
    constexpr std::size_t large = 2 << 20, stagger = 768, places = 5;
    const std::size_t start = size < large ? 0 : large_buffers_++ % places * stagger;
    return std::make_unique<HostMemory>(launches_, cpu::Buffer(start + size), start);
  }
  std::unique_ptr<Memory> reserve(std::size_t size) override {
    return std::make_unique<HostMemory>(launches_, cpu::Buffer::reserved(size));
  }
  std::unique_ptr<Library> load(const std::string& image) override {
    return std::make_unique<HostLibrary>(launches_, images_->load(image));
  }
  void finish() override { launches_->finish(); }
  std::shared_ptr<Device> with_own_queue() const override {
    return std::make_shared<Host>(threads_, images_);
  }

 private:
  int threads_;
  std::shared_ptr<LoadedImages> images_;
  std::shared_ptr<Launches> launches_;
  std::size_t large_buffers_ = 0;
};

}  // namespace

std::shared_ptr<Device> open_cpu(int threads) {
  return std::make_shared<Host>(threads > 0 ? threads : cpu::default_threads(),
                                std::make_shared<LoadedImages>());
}

}  // namespace gcac
