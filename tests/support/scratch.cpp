#include "tests/support/scratch.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "runtime/support/files.hpp"

namespace gcac::testing {

std::string Scratch::write(std::string_view name, std::string_view bytes) const {
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::string Scratch::read(std::string_view name) const { return read_file(path(name), 1 << 30); }

Outcome execute(const std::vector<std::string>& command) {
  try {
    return run_program(command);
  } catch (const Error& error) {
    return {127, "", error.what()};
  }
}

std::string built(std::string_view program) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "bin" / program;
}

std::string oldest(std::string_view name) { return std::filesystem::absolute("build/oldest") / name; }

std::string clang() {
  for (int version = 19; version >= 14; --version)
    if (std::string name = formatted("clang++-{}", version); execute({name, "--version"}).status == 0)
      return name;
  return "";
}

Outcome gcac(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), built("gcac"));
  return execute(arguments);
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace gcac::testing
