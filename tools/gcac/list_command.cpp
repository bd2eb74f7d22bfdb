#include "compiler/driver/shipped_rules.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/format.hpp"
#include "tools/gcac/commands.hpp"

namespace gcac {

Command list_command() {
  Command command("list", "List the shipped rules, which run by name");
  command.action = [] {
    for (const EmbeddedFile& file : shipped_rule_files())
      print(formatted("{:<18} {}\n", shipped_name(file), shipped_summary(file)));
  };
  return command;
}

}  // namespace gcac
