#include "runtime/mpi/halos.hpp"

#include "compiler/codegen/compile.hpp"
#include "runtime/core/simulation.hpp"
#include "tests/compiler/units.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::mpi {
namespace {

using testing::contains;

// One rule over a grid of 8 x 1000, among ten processes.
class SplitRule {
 public:
  SplitRule(const std::string& boundary, const std::string& body, bool only_general = true)
      : module_(codegen::compile(
            testing::unit_with_rule(
                formatted("parameter height = 1000; parameter far = 7; central drift: int = 1; "
                          "grid g[8, height] boundary {} of v: int; way: u2; on: bool; end "
                          "grid coarse[4, height div 2] of w: int; end "
                          "grid table[16] of t: int; end",
                          boundary),
                body),
            Target::Cpu, only_general)),
        halos_(module_.program, plan(), configure(module_.program, {}, 0), 10) {}

  const Plan& plan() const { return module_.plans.back(); }
  const Halos& halos() const { return halos_; }
  Needs needs(int process) const { return halos_.needs(plan().rules[0], process); }

 private:
  Module module_;
  Halos halos_;
};

Spans rows_read(const std::string& boundary, const std::string& value, int process, FieldId field = {0}) {
  return SplitRule(boundary, formatted("v <= {};", value)).needs(process).read.at(field);
}

TEST_CASE("Slabs cover a grid once, however many processes there are") {
  for (const int rank : {1, 2})
    for (const std::int64_t length : {1, 3, 100, 4096, 4097, 100003})
      for (const int processes : {1, 2, 7, 64}) {
        std::int64_t reached = 0;
        for (int process = 0; process < processes; ++process) {
          const Span slab = Halos::slab({.rank = rank}, length, process, processes);
          CHECK(slab.first == reached);
          CHECK((rank == 2 || slab.first % prelude::fold_cells == 0 || slab.first == length));
          CHECK(slab.length() <= length / processes + (rank == 2 ? 1 : 2 * prelude::fold_cells));
          reached = slab.last;
        }
        CHECK(reached == length);
      }
}

TEST_CASE("A halo is as deep as the links go") {
  const std::pair<std::string, Span> middle_slab[] = {
      {"self[3, 0].v + 1", {300, 400}},
      {"self[0, -2].v + self[1, 5].v", {298, 405}},
      {"self[0, far].v", {307, 407}},
      {"self[0, way].v", {300, 403}},
      {"self[moore[way]].v", {299, 400}},
      {"self[0, random(5) - 2].v", {298, 402}},
      {"self[0, way][0, way].v", {300, 406}},
      {"g[x, y ^ 1].v", {299, 401}},
      {"g[x, y div 3 * 3].v", {298, 400}},
      {"g[x, y - y % 4].v", {297, 400}},
      {"g[x, min(y + 2, height - 1)].v", {300, 402}},
      {"g[x, (y + 2) % height].v", {302, 402}},
      {"self[0, clamp(drift, -4, 4)].v", {296, 404}},
  };
  for (const auto& [value, rows] : middle_slab) {
    CAPTURE(value);
    CHECK(rows_read("wrap", value, 3) == Spans{rows});
  }
  CHECK(rows_read("wrap", "coarse[x div 2, y div 2].w", 3, {3}) == Spans{{150, 200}});
  CHECK(rows_read("wrap", "table[v].t", 3, {4}) == Spans{{0, 16}});
}

TEST_CASE("A halo follows the boundary") {
  CHECK(rows_read("wrap", "self[0, -3].v", 0) == Spans{{0, 97}, {997, 1000}});
  CHECK(rows_read("fixed", "self[0, -3].v", 0) == Spans{{0, 97}});
  CHECK(rows_read("fixed", "self[0, -300].v", 0).empty());
  CHECK(rows_read("fixed", "g[x, (y + 2) % height].v", 9) == Spans{{0, 2}, {902, 1000}});
  CHECK(rows_read("clamp", "self[0, 200].v", 9)[0].last == 1000);
  CHECK(rows_read("mirror", "self[0, 200].v", 9)[0].first <= 800);
}

TEST_CASE("Cells that write into a slab are computed with it") {
  const Needs needs = SplitRule("wrap", "self[0, 2].v += self[0, 1].way;").needs(3);
  CHECK(needs.work == Spans{{298, 402}});
  CHECK(needs.read.at({1}) == Spans{{299, 403}});
  CHECK(needs.inner.length() == 0);
}

TEST_CASE("A pass fetches one halo for all its steps, and has an inner part") {
  const SplitRule rule("wrap", "on <= self[0, 1].on != self[1, -1].on;", false);
  const Chain& chain = rule.plan().chains.at(0);
  const int steps = chain.passes[0].steps;
  REQUIRE(steps > 1);
  const Needs needs = rule.halos().needs(chain, chain.passes[0], 3);
  CHECK(needs.read.at({2}) == Spans{{300 - steps, 400 + steps}});
  CHECK(needs.inner == Span{300 + steps, 400 - steps});
}

TEST_CASE("A link with no bounded radius is refused at its line") {
  for (const std::string body :
       {"v <= self[0, v].v;", "v <= self[0, drift].v;", "v <= g[x, height - 1 - y].v;", "v <= g[x, 0].v;",
        "v <= g[y, x].v;", "v <= self[0, random(height)].v;", "g[x, v].v += 1;", "table[0].t += 1;"}) {
    CAPTURE(body);
    const std::string error = testing::error_of([&] { SplitRule("wrap", body); });
    CHECK(contains(error, "test.rule:3: error: this"));
    CHECK(contains(error, "no bounded radius"));
  }
}

}  // namespace
}  // namespace gcac::mpi
