#include "runtime/run/file_names.hpp"

#include "runtime/run/recorder.hpp"
#include "runtime/support/format.hpp"

namespace gcac::run {

bool is_sequence(std::string_view path) {
  return path.find("{}") != path.npos || path.find("{generation}") != path.npos;
}

std::string frame_path(const std::string& path, std::int64_t generation, std::int64_t last_generation) {
  const std::size_t digits = last_generation == never ? 0 : std::to_string(last_generation).size();
  const std::string number = formatted("{:0{}}", generation, std::max<std::size_t>(digits, 6));
  return replaced(replaced(path, "{}", number), "{generation}", number);
}

}  // namespace gcac::run
