#pragma once

#include "runtime/recording/supervisor.hpp"

namespace gcac::run {

// From now on SIGINT, SIGTERM and SIGHUP only interrupt the console. Another, a second or more later, ends
// the process.
void catch_interrupts();

// Catches them once a run has started. If a step then goes on far longer than any before, after a signal, it
// ends the process, though never while a run saves its results.
Supervisor& signal_supervisor();

}  // namespace gcac::run
