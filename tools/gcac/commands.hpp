#pragma once

// Each subcommand is one file, NAME_command.cpp, with a line here and a line in main.cpp.

#include "tools/gcac/options/command.hpp"

namespace gcac {

Command doctor_command();
Command run_command();
Command play_command();
Command check_command();
Command build_command();
Command tune_command();
Command emit_command();
Command explain_command();
Command list_command();
Command matmul_command();
Command soma_command();
Command ssd_command();
Command aig_command();

}  // namespace gcac
