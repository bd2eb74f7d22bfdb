#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/support/error.hpp"
#include "runtime/support/process.hpp"
#include "runtime/support/temporary_folder.hpp"

namespace gcac::testing {

class Scratch : public TemporaryFolder {
 public:
  // Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const;
  std::string read(std::string_view name) const;
};

using Outcome = Finished;

// Runs a program, with no shell.
Outcome execute(const std::vector<std::string>& command);
// The path of a program that this build made.
std::string built(std::string_view program);
// The path of something that `tools/setup oldest` installed.
std::string oldest(std::string_view name);
// The newest Clang of those that tools/setup may install, or empty.
std::string clang();
// Runs this build's gcac.
Outcome gcac(std::vector<std::string> arguments);

// The report of the Error that `work` throws, or "no error".
std::string error_of(const std::function<void()>& work);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

}  // namespace gcac::testing
