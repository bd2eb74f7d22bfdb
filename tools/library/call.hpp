#pragma once

// What surrounds every call of the library.

#include <atomic>
#include <thread>

#include "gcac/gcac.hpp"
#include "runtime/engine/backend.hpp"
#include "runtime/support/caller.hpp"

namespace gcac::api {

// The runtime's caller for one call.
class Call final : public Caller {
 public:
  explicit Call(const Context& context);

  // Does the work with the floating-point mode that the language defines, and gives the thread its own back.
  // The same goes for its CUDA context, if `may_use_gpu`. Throws only the library's errors, and what the
  // context's functions throw.
  void perform(bool may_use_gpu, const std::function<void()>& work);

  // The same for work with OpenMP's loops. It gets a thread of its own, since the threads that OpenMP keeps
  // for this one may have been given another mode, and the settings are the user's.
  void perform_aside(const std::function<void()>& work);

  void tell(const std::string& line) override;
  void print(const std::string& line) override;
  bool interrupted() override;
  bool gives_up() override;

 private:
  const Context& context_;
  const std::thread::id thread_ = std::this_thread::get_id();
  double asked_at_;  // When `should_stop` was last asked, or the call began.
  std::atomic<bool> is_interrupted_ = false;
  std::atomic<double> interrupted_at_ = 0;
  std::exception_ptr refusal_;  // What `should_stop` threw.
  std::mutex mutex_;
  std::vector<std::string> messages_, printed_;
};

// Checks them. A GPU that they ask for stays open from then on, since to open it takes longer than most runs.
BackendOptions backend_of(const Context& context);

// Returns the value, unless it is outside the range.
std::int64_t within(std::string_view name, std::int64_t value, std::int64_t lowest,
                    std::int64_t highest = INT64_MAX);

}  // namespace gcac::api
