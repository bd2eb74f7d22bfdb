#include "compiler/driver/shipped_rules.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/format.hpp"
#include "tools/gcac/commands.hpp"

namespace gcac {
namespace {

std::string_view opening_comment(std::string_view source) {
  constexpr std::string_view mark = "// ";
  return source.starts_with(mark) ? source.substr(mark.size(), source.find('\n') - mark.size()) : "";
}

}  // namespace

Command list_command() {
  Command command("list", "List the shipped rules, which run by name");
  command.action = [] {
    for (const EmbeddedFile& file : shipped_rule_files())
      print(formatted("{:<18} {}\n", shipped_name(file), opening_comment(file.text)));
  };
  return command;
}

}  // namespace gcac
