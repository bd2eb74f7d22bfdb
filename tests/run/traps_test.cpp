// What would otherwise give a wrong number without a word.

#include "tests/run/calls.hpp"

using namespace gcac;
using namespace gcac::testing;

TEST_CASE_METHOD(Calls, "init changes a loaded field only where it asks `loaded`") {
  write("e.csv", "1500\n");
  const auto with_init = [&](const std::string& init) {
    write("p.rule", formatted("program p; grid g[1] of e: f32 = 8; t: f32; end\n"
                              "init do foreach g do {} end end step do end observe e = g[0].e;",
                              init));
    return "@p.rule --steps 0 -i e=@e.csv";
  };
  CHECK(csv(with_init("e <= 7;")).ends_with(",1500\n"));
  CHECK(csv(with_init("if loaded(e) then e <= e / 1000; end")).ends_with(",1.5\n"));
  CHECK(csv(with_init("e <= loaded(e) ? e / 1000 : 0;")).ends_with(",1.5\n"));
  CHECK(csv(with_init("if not loaded(e) then e <= e / 1000; end")).ends_with(",1500\n"));
  for (const char* init : {"e <= e / 1000;", "if e > 9 then e <= 9; end", "self[1].e max= e * 2;",
                           "t <= e; end foreach g do e <= t / 2;"})
    check_refusal(with_init(init), Status::BadInput, "p.rule:2: error: 'init' computes 'e' from itself");
  CHECK(csv("@p.rule --steps 0").ends_with(",4\n"));
}

TEST_CASE_METHOD(Calls, "The rate counts the cells that the step writes") {
  write("p.rule", R"(program p; grid a[100] of u: f32; end grid b[900] of k: f32; end
    step do foreach a do u <= b[x].k; end end)");
  csv("@p.rule --steps 10 --stats @s.json");
  const auto figure = [stats = read("s.json")](const std::string& key) {
    return std::stod(stats.substr(stats.find(':', stats.find(key)) + 1));
  };
  CHECK(figure("cell_updates_per_second") * figure("run_seconds") == Approx(1000).epsilon(1e-3));
}

TEST_CASE_METHOD(Calls, "A sweep of integers is exact, and no two columns share a name") {
  write("p.rule",
        "program p; parameter n = 0; parameter seed = 0; step do end observe n = n; observe seed = 1;");
  CHECK(csv("@p.rule --steps 0 --sweep n=9007199254740993:9007199254740995:2 --sweep seed=5") ==
        "parameter.n,parameter.seed,seed,generation,n,observe.seed\n"
        "9007199254740993,5,0,0,9007199254740993,1\n9007199254740995,5,0,0,9007199254740995,1\n");
}

TEST_CASE_METHOD(Calls, "A parameter that would take for ever is refused") {
  write("p.rule",
        "program p; parameter n = 1 << 60; parameter t = sum(i in 0..n: i); step do end observe t = t;");
  check_refusal("@p.rule", Status::BadInput, "take too long");
}

TEST_CASE_METHOD(Calls, "A doubtful table is settled by the grid's size or by --table") {
  write("p.rule", R"(program p; parameter width = 1; parameter height = 1;
    grid g[width, height] of n: u4; end step do end observe total = sum(c in g: c.n);)");
  write("a.csv", "0,1,2\n7,5,9\n");
  check_refusal("@p.rule -i @a.csv", Status::BadInput, "--table header=yes");
  CHECK(csv("@p.rule -i @a.csv --size 3x1").ends_with(",21\n"));
  CHECK(csv("@p.rule -i @a.csv --table header=no -o @a.png").ends_with(",24\n"));
  CHECK(csv("@p.rule -i @a.png").ends_with(",24\n"));
}
