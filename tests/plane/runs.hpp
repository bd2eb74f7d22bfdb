#pragma once

#include "runtime/support/words.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {

inline const std::string glider = "x = 3, y = 3\nbo$2bo$3o!", acorn = "x = 7, y = 3\nbo$3bo$2o2b3o!";
inline const std::string gosper_gun =
    "x = 36, y = "
    "9\n24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o!";

struct Runs {
  // The last row, or else the message.
  std::string run(std::vector<std::string> arguments, std::int64_t steps) {
    arguments.insert(arguments.begin(), "run");
    arguments.insert(arguments.end(), {"--backend", backend, "--steps", std::to_string(steps)});
    last = gcac(arguments);
    return last.status == 0 ? nonempty_parts(last.out, '\n').back() : last.err;
  }
  std::string pattern(const std::string& text) const { return scratch.write("start.rle", text); }
  std::string rule(const std::string& text) const {
    return scratch.write("own.rule", "program own;\n" + text);
  }

  std::string backend = "interp";
  Scratch scratch;
  Outcome last;
};

}  // namespace gcac::testing
