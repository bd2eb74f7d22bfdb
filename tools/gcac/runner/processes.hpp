#pragma once

// What --mpi changes about a command line.

#include "runtime/sweep/runs.hpp"
#include "tools/gcac/runner/options.hpp"

namespace gcac::run {

// As run_command_line. Under --mpi all processes end together, and only one says why.
int run_on_processes(Command (*describe)(), int count, const char* const* arguments);

// Before the back end is opened: gives each process on a machine its own GPU, or its share of the cores.
void share_machine(Options& options);

// On the leader, returns what it is to run: under --mpi, a single run's engine spans all the processes. The
// others do their part in here, and end as mpi::World::receive does at a goodbye.
Runnable lead_or_follow(const Runnable& runnable, const Options& options);

// All the runs of a sweep, dealt out to the processes in turn. The others' rows reach the listener too.
Totals lead_sweep(Runs& runs, const RunsListener& listener);

}  // namespace gcac::run
