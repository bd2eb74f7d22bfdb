#pragma once

// Golly's patterns as a run's inputs and outputs.

#include "runtime/simulation/inputs.hpp"

namespace gcac::run {

// Gives each input that is a pattern file, and has not been read yet, its `pattern`.
void read_patterns(Setup& setup);

// A pattern wants its own bounded grid, or else room to grow for the whole run, up to a limit.
std::unique_ptr<Input> pattern_input(const Program& program, FieldId field,
                                     std::shared_ptr<const patterns::Pattern> pattern, const Setup& setup);

// Tells a program that asks, as those of B0 rules do, whether the pattern's generation is odd.
void adopt_phase(const Program& program, const patterns::Pattern& pattern, Settings& settings);

// By the extension: .rle, .cells or .mc.
bool can_save_pattern(std::string_view path);
// Refuses a field that the format of `path` cannot hold.
void check_pattern_output(const Program& program, FieldId field, const std::string& path);
// With `crops`, as on an endless plane, the file has the box of the live cells and names no grid.
void save_pattern(Simulation& simulation, FieldId field, const std::string& path, bool crops);

}  // namespace gcac::run
