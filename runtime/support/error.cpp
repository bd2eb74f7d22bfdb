#include "runtime/support/error.hpp"

namespace gcac {

std::optional<Error> failure_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(Status::Machine, "error: out of memory");
  } catch (const std::exception& bug) {
    return Error(Status::Bug, formatted("internal error: {}\nThis is a bug in gcac.", bug.what()));
  }
}

}  // namespace gcac
