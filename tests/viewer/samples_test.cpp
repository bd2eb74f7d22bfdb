// Pictures, whose samples each back end takes where its cells are.

#include "compiler/driver/backends.hpp"
#include "runtime/render/raster.hpp"
#include "runtime/simulation/fields.hpp"
#include "tests/support/catch.hpp"

namespace gcac::run {
namespace {

// Its fields take each layout: planes, with a sign too; arrays; odd values; and one value.
constexpr const char* fields_of_all_layouts = R"(
program p;
parameter width = 300;
grid bits[width, 41] of on: bool; state: u3; spin: i3; pair: u2[2]; end
grid others[width, 41, 2] of v: f32[2]; big: i32; sign: int = 1; same: u8; end
init do
  foreach bits do on <= chance(0.4); state <= random(8); spin <= random(8) - 4; pair <= [random(4), 1]; end
  foreach others do v <= [uniform(), x]; big <= random(1 << 20) - 9999; sign <= chance(0.5) ? 1 : -1; end
end
step do
  foreach bits do on <= self[1, 0].on; state <= self[0, 1].state; spin <= self[1, 1].spin; pair <= self[1, 0].pair; end
  foreach others do sign <= -self[1, 0, 0].sign; same <= same + 3; end
end
view mixed[width + 9, 50] do
  return bits[x, y].state << 16 | x * y % 256 << 8 | count(c in bits: c.on) % 256;
end
view checked[width, 41] do assert x < width, "in"; return x; end
)";

// By the definition, from all of the cells.
double mean_of(const std::vector<Bits>& cells, const Field& field, Coloring coloring,
               const Coordinates& extents, const plane::Box& square, std::int64_t stride) {
  double count = 0, quantity = 0;
  std::array<double, 3> channels = {};
  for (std::int64_t y = square.low[1]; y < square.high[1]; y += stride)
    for (std::int64_t x = square.low[0]; x < square.high[0]; x += stride, ++count)
      for (const Bits value : std::span(cells).subspan(
               number_of({x, y, square.low[2]}, extents) * field.length(), field.length())) {
        quantity += is_real(field.type.computed()) ? as_f32(value) : double(value);
        for (const int n : {0, 1, 2})
          channels[n] +=
              io::channel(coloring == Coloring::Palette ? state_color(value) : io::Color(value), n);
      }
  if (coloring == Coloring::Scale) return quantity / count;
  return std::round(channels[0] / count) * 65536 + std::round(channels[1] / count) * 256 +
         std::round(channels[2] / count);
}

void check_samples(const std::string& backend) {
  const Runnable runnable =
      make_runnable(sema::analyze({"p.rule", fields_of_all_layouts}), {}, {backend}, false);
  const Program& program = *runnable.program;
  Simulation simulation(program, configure(program, {}, 1), runnable.make_engine);
  simulation.initialise();
  simulation.advance(3);
  std::vector<Subject> subjects;
  for (const FieldId field : state_fields(program)) subjects.push_back({nullptr, field});
  for (const View& view : program.views) subjects.push_back({&view, view.color});
  CHECK(std::ranges::count(program.views, true, &View::has_window) == 1);
  for (const Subject& subject : subjects) {
    const Field& field = program[subject.field];
    const Coordinates extents = extents_of(program, simulation.state(), subject);
    if (subject.view != nullptr) {
      simulation.prepare(*subject.view);
      simulation.render(*subject.view);
    }
    std::vector<Bits> cells;
    read_field(simulation, subject.field,
               [&](auto bytes) { std::ranges::copy(field.type.load_all(bytes), std::back_inserter(cells)); });
    const Coloring coloring = coloring_of(program, subject);
    for (const auto& [shrink, stride, left] : std::vector<Coordinates>{
             {1, 1, 0}, {1, 1, 297}, {3, 1, 5}, {7, 1, 120}, {12, 4, 1}, {150, 1, 3}, {500, 1, 0}}) {
      const Raster raster =
          sample_slice(simulation, subject, coloring, extents[2] - 1, {{left, 2}, {400, 30}, shrink}, stride);
      std::vector<double> wanted;
      for (std::int64_t y = 2; y < std::min(extents[1], 2 + 30 * shrink); y += shrink)
        for (std::int64_t x = left; x < extents[0]; x += shrink)
          wanted.push_back(mean_of(
              cells, field, coloring, extents,
              plane::Box::at({x, y, extents[2] - 1}, {shrink, shrink, 1}).within({{}, extents}), stride));
      INFO(formatted("{} of {}, {} cells a side", field.name, program[field.grid].name, shrink));
      CHECK(raster.samples == wanted);
    }
  }
}

// A view of 2^40 pixels could be held nowhere.
void check_windows(const std::string& backend) {
  const Runnable runnable =
      make_runnable(sema::analyze({"p.rule",
                                   "program p; grid g[1] of a: bool; end step do end view v[1 << 20, 1 << "
                                   "20] do return x div 8 % 256 << 8 | y div 8 % 256; end"}),
                    {}, {backend}, false);
  Simulation simulation(*runnable.program, configure(*runnable.program, {}, 0), runnable.make_engine);
  const View& view = runnable.program->views[0];
  const auto samples = [&](const Viewport& viewport, std::int64_t stride) {
    return sample_slice(simulation, {&view, view.color}, Coloring::Direct, 0, viewport, stride).samples;
  };
  CHECK(samples({{(1 << 20) - 9, 8}, {2, 1}}, 1) == std::vector<double>{0xFE01, 0xFF01});
  // These take several windows.
  const std::vector<double> bands = samples({{0, 0}, {1024, 600}, 8}, 1);
  CHECK(std::ranges::all_of(bands, [&](const double& color) {
    const std::int64_t n = &color - bands.data();
    return color == double(n % 256 << 8 | n / 1024 % 256);
  }));
  CHECK(samples({{16, 0}, {512, 512}, 2048}, 2048) == std::vector<double>(512 * 512, 0x0200));
}

TEST_CASE("a sample is the mean of its cells") { check_samples(GENERATE("interp", "cpu")); }
TEST_CASE("a sample is the mean of its cells on a GPU", "[gpu]") { check_samples("cuda"); }
TEST_CASE("a view is computed only where it is shown") { check_windows("cpu"); }
TEST_CASE("a view is computed only where it is shown on a GPU", "[gpu]") { check_windows("cuda"); }

}  // namespace
}  // namespace gcac::run
