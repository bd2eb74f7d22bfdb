#pragma once

// Fields by name, and their passage to and from files, a block at a time.

#include "runtime/core/simulation.hpp"
#include "runtime/io/array.hpp"

namespace gcac::run {

// "world.alive"
std::string full_name(const Program& program, FieldId field);
// "alive", unless another grid has a field of that name.
std::string short_name(const Program& program, FieldId field);
// `name` is FIELD or GRID.FIELD, or empty for the first field. None, or two, is a wrong call.
FieldId find_field(const Program& program, const std::string& name);

// The smallest NumPy type that holds it.
io::Element element_for(const ScalarType& type);
// `holder` is what has the type, for messages: "field world.alive".
io::Limits limits_of(const ScalarType& type, std::string_view holder);
io::Purpose::Values purpose_of(const ScalarType& type);
// The reader's next elements. An image's are shades, unless the type is an integer's.
void read_values(io::ArrayReader& reader, const ScalarType& type, std::string_view holder,
                 std::span<std::byte> elements);
// The extents from z to x, then the field's own axes.
io::Layout layout_of(const Program& program, const State& state, FieldId field);

// Visits cells `first` to `first + count`, in blocks of a few megabytes: whole rows, unless a row is larger.
using BlockVisitor = std::function<void(std::int64_t first, std::span<std::byte> cells)>;
void for_each_block(Simulation& simulation, FieldId field, std::int64_t first, std::int64_t count,
                    const BlockVisitor& visit);

// These pass the whole field. The reader must have as many elements as the field.
void load_field(Simulation& simulation, FieldId field, io::ArrayReader& reader);
void save_field(Simulation& simulation, FieldId field, io::ArrayWriter& writer);
void read_field(Simulation& simulation, FieldId field,
                const std::function<void(std::span<const std::byte> cells)>& take);

std::int64_t cell_count(const State& state, const Grid& grid);

}  // namespace gcac::run
