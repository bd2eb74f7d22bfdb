#pragma once

#include <cstdint>
#include <functional>

namespace gcac::cpu {

// Calls work(part) once for each part, on this many threads. A thread starts on the same parts every time,
// whose cells its cache may still hold, and then helps the threads that are behind.
void share_out(int threads, std::int64_t parts, const std::function<void(std::int64_t)>& work);

}  // namespace gcac::cpu
