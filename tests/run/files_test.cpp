// No command loses or mislabels a user's file.

#include <gif_lib.h>

#include "tests/run/calls.hpp"

using namespace gcac;
using namespace gcac::testing;
namespace fs = std::filesystem;

TEST_CASE_METHOD(Calls, "No output replaces an input, under any name") {
  write("p.rule", "program p; grid g[2] of n: u8; end step do foreach g do n <= n + 1; end end");
  write("cost.rule", "function cost(x: f32[dimensions]): f32 do return x[0] * x[0]; end");
  write("c.aag", "aag 1 1 0 1 0\n2\n2\n");
  write("n.bnet", "a, !a\n");
  write("000002.csv", "7\n");
  write("in.csv", "5\n");
  fs::create_symlink("in.csv", path("soft.csv"));
  fs::create_hard_link(path("in.csv"), path("hard.csv"));
  const auto [line, input] = GENERATE(table<std::string, std::string>({
      {"run @p.rule --stats @p.rule", "p.rule"},
      {"run @p.rule --checkpoint @./p.rule", "p.rule"},
      {"run life --size 1x1 -i @in.csv -o @soft.csv", "in.csv"},
      {"run life --size 1x1 -i @soft.csv -o @hard.csv", "in.csv"},
      {"run tests/run/walk.rule -i heat=@000002.csv --steps 4 --every 2 -o @{}.csv", "000002.csv"},
      {"build @p.rule -o @p.rule --gpus none", "p.rule"},
      {"aig @c.aag --patterns 1 --vcd @c.aag", "c.aag"},
      {"ssd @n.bnet --perturbation 0.1 --stats @n.bnet", "n.bnet"},
      {"soma @cost.rule --dimensions 1 --bounds 0:1 --stats @cost.rule", "cost.rule"},
      {"matmul @in.csv @000002.csv -o @hard.csv", "in.csv"},
  }));
  const std::string before = read(input);
  const Outcome outcome = call(line);
  CAPTURE(line, outcome.err);
  CHECK(outcome.status == int(Status::BadCall));
  CHECK(contains(outcome.err, "which this command reads"));
  CHECK(read(input) == before);
}

TEST_CASE_METHOD(Calls, "No two outputs share a file") {
  fs::create_symlink("a.npy", path("link.npy"));
  for (const char* outputs : {"--checkpoint @a.npz --stats @a.npz", "-o @a.npy -o @link.npy"})
    check_refusal(formatted("life {}", outputs), Status::BadCall, "written twice");
  CHECK(contains(shell("gcac run life -o a.csv > a.csv").err, "written twice"));
}

TEST_CASE_METHOD(Calls, "A replaced file keeps its mode") {
  const auto mode = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(write("a.csv", "old"), mode);
  csv("life --size 1x1 -o @a.csv");
  CHECK(read("a.csv") == "0\n");
  CHECK(fs::status(path("a.csv")).permissions() == mode);
}

TEST_CASE_METHOD(Calls, "Resuming continues the film, and keeps one that it cannot continue") {
  const auto frames_in = [&](const std::string& name) {
    GifFileType* const gif = DGifOpenFileName(path(name).c_str(), nullptr);
    REQUIRE(DGifSlurp(gif) == GIF_OK);
    const int count = gif->ImageCount;
    DGifCloseFile(gif, nullptr);
    return count;
  };
  const std::string run = "life --size 8x8 --every 1 ";
  csv(run + "--steps 9 -o @whole.gif");
  csv(run + "--steps 4 -o @film.gif --checkpoint @a.npz");
  csv(run + "--steps 9 -o @film.gif --resume @a.npz");
  CHECK(read("film.gif") == read("whole.gif"));
  csv(run + "--steps 6 -o @film.gif --resume @a.npz");
  CHECK(frames_in("film.gif") == 10);
  CHECK(frames_in("film.from-4.gif") == 3);
}

TEST_CASE_METHOD(Calls, "Resuming keeps the pictures that show the past") {
  const std::string run = "elementary -p width=9 --every 2 -o @all.png -o @{}.png ";
  csv(run + "--steps 4 --checkpoint @a.npz");
  const std::string all = read("all.png"), last = read("000004.png");
  csv(run + "--steps 8 --resume @a.npz");
  CHECK(read("all.png") == all);
  CHECK(read("000004.png") == last);
  CHECK(has("all.from-4.png"));
}

TEST_CASE_METHOD(Calls, "A saved pattern names a rule only if the run followed it") {
  write("p.rule", R"(// golly: B3/S23
    program p;
    const also = 3;
    parameter stays = 2;
    grid g[8, 8] of alive: bool; end
    step do
      foreach g do
        let n = count(c in moore: c.alive);
        alive <= n == 3 or n == also or (alive and n == stays);
      end
    end)");
  csv("@p.rule -o @a.rle");
  CHECK(contains(read("a.rle"), "rule = B3/S23:T8,8\n"));
  csv("@p.rule -o @a.rle --boundary mirror");
  CHECK(contains(read("a.rle"), "rule = B3/S23\n"));
  for (const char* change : {"-D also=8", "-p stays=4"}) {
    csv(formatted("@p.rule -o @a.rle {}", change));
    CHECK(!contains(read("a.rle"), "rule ="));
    check_refusal("@a.rle", Status::BadInput, "--rule");
  }
  csv("wireworld --steps 0 -o @a.rle");
  CHECK(contains(read("a.rle"), "rule = WireWorld"));
}
