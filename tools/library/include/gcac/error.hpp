#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace gcac {
namespace api {

class Error : public std::runtime_error {
 public:
  // The numbers are the command line's exit statuses.
  enum class Kind : std::uint8_t {
    Input = 1,    // A fault in a program, a file or an array.
    Call = 2,     // A wrong name or value, or a call at the wrong time.
    Machine = 3,  // No GPU, no compiler, too little memory.
    Bug = 70,
    Interrupted = 130,
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

struct Diagnostic {
  std::string file;
  int line = 0, column = 0;
  std::string code, message;
};

// Its message has each mistake with its line of source and a caret.
class CompileError : public Error {
 public:
  CompileError(const std::string& message, std::vector<Diagnostic> diagnostics)
      : Error(Kind::Input, message), diagnostics_(std::move(diagnostics)) {}
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace api

// Inside gcac, some of these names have other meanings.
#ifndef GCAC_INTERNAL
using namespace api;
#endif

}  // namespace gcac

#pragma GCC visibility pop
