#pragma once

// A reader for each format. Each fills in a Pattern that has only its name.

#include <memory>

#include "runtime/patterns/pattern.hpp"
#include "runtime/patterns/text.hpp"

namespace gcac::patterns {

// Far beyond any grid, and small enough that sums of coordinates cannot overflow.
constexpr std::int64_t max_coordinate = std::int64_t(1) << 60;

using Text = std::shared_ptr<const std::string>;

bool has_pattern_extension(std::string_view path);
// Chooses the reader. The bytes may be gzipped.
Pattern parse_unzipped(std::string bytes, const std::string& name);

bool is_rle_header(std::string_view line);
// Whether the line is cells of RLE, and cannot be a title or a line of another format.
bool is_plainly_rle(std::string_view line);
void read_rle(const Text& text, Pattern& pattern);
void read_plaintext(const Text& text, Pattern& pattern);
void read_life(const Text& text, Pattern& pattern);
void read_macrocell(const Text& text, Pattern& pattern);
void read_mcell(const Text& text, Pattern& pattern);

// Finds `live` and `highest_state` by one visit, which also finds any fault in the cells.
void measure(Pattern& pattern);
void set_rule(Pattern& pattern, std::string_view rule, const Lines& lines);
// Of a generation, which may have any number of digits.
bool is_odd(std::string_view number);

}  // namespace gcac::patterns
