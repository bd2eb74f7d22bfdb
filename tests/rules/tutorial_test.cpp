// Follows docs/tutorial.md as a reader would: saves each program, types each command, compares what it
// prints.

#include <filesystem>

#include "runtime/support/files.hpp"
#include "tests/rules/run.hpp"
#include "tests/support/catch.hpp"

namespace gcac::testing {
namespace {

// What follows `opening`, each time, up to `closing`.
std::vector<std::string> between(const std::string& text, const std::string& opening,
                                 const std::string& closing) {
  std::vector<std::string> parts;
  for (std::size_t at = text.find(opening); at != text.npos; at = text.find(opening, at)) {
    at += opening.size();
    parts.push_back(text.substr(at, text.find(closing, at) - at));
  }
  return parts;
}

TEST_CASE("The tutorial's commands print what it shows") {
  const std::string tutorial = read_text("docs/tutorial.md", 1 << 20);
  const Scratch folder;
  for (const std::string& program : between(tutorial, "```rule\n", "```"))
    folder.write(between(program, "\nprogram ", ";").at(0) + ".rule", program);
  const std::string programs = std::filesystem::path(built("gcac")).parent_path();
  int commands = 0;
  for (const std::string& session : between(tutorial, "```console\n", "```"))
    for (const std::string& exchange : between(session, "$ ", "$ ")) {
      const std::size_t line_end = exchange.find('\n');
      const std::string command = exchange.substr(0, line_end);
      const Outcome outcome = execute(
          {"sh", "-c", R"(cd "$1" && PATH="$2:$PATH" && )" + command, "sh", folder.path("."), programs});
      CAPTURE(command, outcome.err);
      CHECK(outcome.status == 0);
      CHECK(outcome.out == exchange.substr(line_end + 1));
      ++commands;
    }
  CHECK(commands >= 10);
}

}  // namespace
}  // namespace gcac::testing
