// A rule on a CPU's vectors. Its widest value decides how many cells a vector holds.

#include <algorithm>

#include "compiler/codegen/vector_operations.hpp"
#include "compiler/passes/loops.hpp"
#include "compiler/strategy/estimate.hpp"

namespace gcac::codegen {
namespace {

using passes::Range;

// In bytes for one cell, on a thread's stack: the local arrays that still leave a vector all its lanes.
constexpr double most_local = 8192;
// To hide latency, a loop's trip should have this many independent operations, within this length of code.
constexpr double overlapped = 64, longest_code = 2000;
constexpr double longest_doubled = 200;
constexpr int most_copies = 4;

class VectorWriter final : VectorOperations {
 public:
  VectorWriter(Output& output, KernelSignature& signature, const passes::Body& body,
               const CellFunction& function)
      : VectorOperations(output, signature, body, function.claims), function_(function) {}

  void write(Writer& out) {
    select(function_.roots);
    // A trial pass of the writer finds the widest value, and so the number of lanes.
    Writer trial;
    write_pack(trial);
    choose_lanes();

    out.open("struct {}", function_.title);
    out.line("static constexpr int lanes = {}, cells = {} * lanes, grain = {};",
             has_large_arrays() ? "2" : formatted("vector_bytes / {}", lane_bytes_), copies_,
             needs_packets_ ? "packet_cells" : "cells");
    for (const std::string& type : types_) out.line("using v{0} = Vector<{0}, lanes>;", type);
    out.line("using Mask = Vector<i{}, lanes>;", 8 * lane_bytes_);
    if (types_.contains("f32")) out.line("using NarrowMask = Vector<i32, lanes>;");
    if (!body_.code.results.empty()) out.line("using Result = {};", result_type().substr(1));
    out.line("static GCAC_INLINE auto& grid(const auto& a) {{ return {}; }}", signature_.grid(body_.grid));
    if (uses_shared_draws_) draws_.describe(out, scalars_);
    out.blank();
    out.open(
        "static GCAC_INLINE void compute(const auto& a, const Chunk& chunk, [[maybe_unused]] auto terms)");
    out.line("[[maybe_unused]] const Uniforms& u = a.steps[0];");
    out.line("[[maybe_unused]] const i32 width = grid(a).width, y = chunk.y, z = chunk.z;");
    if (uses_shared_draws_)
      out.line("const Drawn<{}> drawn(a, chunk.first, chunk.last, y, z);", function_.title);
    write_packs(out);
    out.close();
    out.close(";");
  }

 private:
  void write_packs(Writer& out) {
    for (const VariableId id : tables_)
      out.line("const Table<{}, {}, lanes> {}({});", stored_type(program_[id].type), program_[id].length(),
               table_name(id), signature_.table(id));
    std::vector<std::string> rows = {"chunk.row"};
    for (const auto& [text, name] : rows_) {
      out.line("const i64 {} = {};", name, text);
      rows.push_back(name);
    }
    // A short rule has a second form, which tests for no edge.
    if (windows_.empty() && length_ <= longest_doubled) {
      out.open(
          "for_packs<cells, {}, {}>(chunk, width, ({}) >= 0, [&]<bool is_inner>(const i32 x) "
          "__attribute__((always_inline))",
          -reach_.low, reach_.high, joined(rows, " | "));
      write_pack(out);
      return out.close(");");
    }
    out.line("[[maybe_unused]] constexpr bool is_inner = false;");
    windows_.declare(out);
    out.line("GCAC_ROLLED");
    out.open("for (i32 x = chunk.first; x < chunk.last; x += cells)");
    windows_.move(out);
    write_pack(out);
    out.close();
  }

  void write_pack(Writer& out) {
    Packs::write(out);
    for (int copy = 0; copy < copies_ && !body_.code.results.empty(); ++copy)
      out.line("store(&terms[{} - chunk.first], {});", x_of(copy),
               as(result_type(), body_.code.results[0], copy));
  }

  std::string result_type() {
    const Value term = body_.code.results[0];
    return body_[term].type == Type::Bool ? integers({0, 1}) : lanes_for(term);
  }

  bool has_large_arrays() const {
    double bytes = 0;
    std::set<VariableId> seen;
    for (const Instruction& set : body_.code.instructions)
      if (set.op == Op::Set && seen.insert(set.variable()).second)
        bytes += double(program_[set.variable()].length()) * program_[set.variable()].type.bytes();
    return bytes > most_local;
  }

  void choose_lanes() {
    const auto holds = [&](int bits, bool is_signed) {
      return lane_bytes_ <= bits / 8 &&
             held_.within(
                 Range::of({is_signed ? ScalarType::Kind::Signed : ScalarType::Kind::Unsigned, bits}));
    };
    const int bits = holds(8, false) || holds(8, true) ? 8 : holds(16, false) || holds(16, true) ? 16 : 32;
    narrow_ = formatted("{}{}", bits < 32 && holds(bits, false) ? 'u' : 'i', bits);
    lane_bytes_ = std::max(lane_bytes_, bits / 8);
    types_.clear();

    const std::vector<double> trips = passes::trip_counts(body_);
    const double most_trips = std::ranges::max(trips);
    double innermost = 0;
    bool parts = false;
    for (Value at{0}; at.index < body_.code.size(); ++at.index) {
      const double cost = is_needed(at) && varies(at) ? strategy::cost_of(body_[at]) : 0;
      length_ += cost;
      if (trips[at.index] == most_trips) innermost += cost;
      parts |= body_[at].op == Op::Loop && divergence_.diverges(at);
    }
    // Rows that a loop walks side by side may all fall into one set of the cache.
    const bool walks_rows = std::ranges::any_of(loads_from_many_rows_,
                                                [&](Value load) { return trips[load.index] == most_trips; });
    // Cells that leave a loop at different times wait for each other.
    const int most = most_trips < 8 || has_large_arrays() || walks_rows ? 1
                     : parts || lane_bytes_ == 1                        ? 2
                                                                        : most_copies;
    while (copies_ < most && copies_ * innermost < overlapped && 2 * copies_ * length_ <= longest_code)
      copies_ *= 2;
    if (std::ranges::any_of(body_.code.instructions, passes::skips_a_colour)) copies_ = 2;
    length_ *= copies_;
    Writer trial;
    write_pack(trial);
  }

  const CellFunction& function_;
  double length_ = 0;
};

}  // namespace

void write_vectors(Writer& code, Output& output, KernelSignature& signature, const passes::Body& body,
                   const CellFunction& function) {
  VectorWriter(output, signature, body, function).write(code);
}

}  // namespace gcac::codegen
