#include "runtime/support/error.hpp"

namespace gcac {

std::string Error::reason() const {
  constexpr std::string_view mark = "error: ";
  const std::string report = what();
  const std::size_t at = report.find(mark);
  return at == report.npos ? report : report.substr(at + mark.size());
}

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
