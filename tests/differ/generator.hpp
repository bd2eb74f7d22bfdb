#pragma once

#include <cstdint>
#include <string>

namespace gcac::differential {

// A well-typed program that always ends, drawn from the *.grammar files. A line holds one statement, and
// indentation shows the blocks.
std::string generate_program(std::int64_t seed);

}  // namespace gcac::differential
