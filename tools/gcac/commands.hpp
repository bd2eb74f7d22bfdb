#pragma once

// Each subcommand is one file, NAME_command.cpp, with a line here and a line in main.cpp.

#include "runtime/cli/command.hpp"

namespace gcac {

Command list_command();
Command soma_command();
Command ssd_command();

}  // namespace gcac
