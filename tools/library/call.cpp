#include "tools/library/call.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <ctime>
#include <future>

#include "compiler/diagnostics/report.hpp"
#include "runtime/cpu/parallel_for.hpp"
#include "runtime/cuda/device.hpp"

namespace gcac::api {
namespace {

constexpr std::chrono::duration<double> between_questions(0.05);
// Once interrupted, a step has this long to end by itself.
constexpr double patience_seconds = 3;

// Cheap enough to read in every turn of a loop.
double coarse_seconds() {
  timespec time = {};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
}

// Another library may have set flush-to-zero, or another rounding. New threads inherit the mode.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    fegetmode(&saved_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { fesetmode(&saved_); }

 private:
  femode_t saved_ = {};
};

// Of the exception in hand.
std::exception_ptr public_error() {
  try {
    throw;
  } catch (const diagnostics::CompileError& error) {
    std::vector<Diagnostic> found;
    found.reserve(error.diagnostics.size());
    for (const auto& one : error.diagnostics)
      found.push_back({one.file, one.line, one.column, one.code, one.message});
    return std::make_exception_ptr(CompileError(error.what(), std::move(found)));
  } catch (const std::exception&) {
    const gcac::Error error = failure_of([] { throw; }).value();
    constexpr std::string_view heading = "error: ";
    const std::string text = error.what();
    return std::make_exception_ptr(
        Error(Error::Kind(error.status()), text.substr(text.starts_with(heading) ? heading.size() : 0)));
  }
}

}  // namespace

Call::Call(const Context& context) : context_(context), asked_at_(coarse_seconds()) {}

void Call::perform(bool may_use_gpu, const std::function<void()>& work) {
  std::exception_ptr failure;
  try {
    const DefaultArithmetic arithmetic;
    std::optional<cuda::KeptContext> cuda_context;
    if (may_use_gpu) cuda_context.emplace();
    const CallerScope scope(*this);
    work();
    if (is_interrupted_) end_if_interrupted();
  } catch (const std::exception&) {
    failure = public_error();
  }
  if (refusal_) std::rethrow_exception(refusal_);
  if (context_.on_print)
    for (const std::string& line : printed_) context_.on_print(line);
  if (context_.on_message)
    for (const std::string& line : messages_) context_.on_message(line);
  if (failure) std::rethrow_exception(failure);
}

void Call::perform_aside(const std::function<void()>& work) {
  perform(false, [&] {
    std::future<void> done = std::async(std::launch::async, [&] {
      const CallerScope scope(*this);
      omp_set_num_threads(context_.threads == 0
                              ? cpu::default_threads()
                              : int(within("threads", context_.threads, 1, BackendOptions::most_threads)));
      work();
    });
    while (done.wait_for(between_questions) != std::future_status::ready) interrupted();
    done.get();
  });
}

void Call::tell(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  messages_.push_back(line);
}

void Call::print(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  printed_.push_back(line);
}

bool Call::interrupted() {
  if (is_interrupted_ || !context_.should_stop || std::this_thread::get_id() != thread_)
    return is_interrupted_;
  const double now = coarse_seconds();
  if (now - asked_at_ < between_questions.count()) return false;
  interrupted_at_ = asked_at_ = now;
  const DefaultArithmetic whatever_it_sets;
  try {
    is_interrupted_ = context_.should_stop();
  } catch (...) {
    refusal_ = std::current_exception();
    is_interrupted_ = true;
  }
  return is_interrupted_;
}

bool Call::gives_up() { return interrupted() && coarse_seconds() - interrupted_at_ > patience_seconds; }

BackendOptions backend_of(const Context& context) {
  BackendOptions options = {context.backend, within("device", context.device, 0, BackendOptions::last_device),
                            within("threads", context.threads, 0, BackendOptions::most_threads)};
  if (std::ranges::count(std::array{"auto", "cuda", "cpu", "interp"}, options.backend) == 0)
    throw call_error("the back end must be auto, cuda, cpu or interp, not '{}'", options.backend);
  return options;
}

std::int64_t within(std::string_view name, std::int64_t value, std::int64_t lowest, std::int64_t highest) {
  if (value >= lowest && value <= highest) return value;
  throw call_error(
      "{} must be {}, not {}", name,
      highest == INT64_MAX ? formatted("at least {}", lowest) : formatted("from {} to {}", lowest, highest),
      value);
}

}  // namespace gcac::api
