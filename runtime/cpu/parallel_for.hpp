#pragma once

#include <cstdint>
#include <functional>

namespace gcac::cpu {

// Does the parts from `first` up to `last`. It must not throw.
using PartsWork = std::function<void(std::int64_t first, std::int64_t last)>;

// Does each part once, on the calling thread and at most `threads - 1` workers, and fewer while the machine
// has no free cores for them. A thread starts on the same parts every time, whose cells its cache may still
// hold, and then helps those that are behind. So a worker that does not get to run is not waited for.
//
// Each thread that calls this has its own workers, which end with it.
void parallel_for(int threads, std::int64_t parts, const PartsWork& work);

// What OMP_NUM_THREADS says, or else the CPUs that the process may use, and at most --threads. A container's
// quota is divided among so many processes.
int default_threads(int sharers = 1);

// Whether this thread is one of several that share some work. Its parallel_for then uses no others.
bool is_in_parallel();

}  // namespace gcac::cpu
