#include "runtime/io/npz.hpp"
#include "tests/run/calls.hpp"

using namespace gcac;
using namespace gcac::testing;

namespace {

const std::string walk = "tests/run/walk.rule ";

std::string last_line(const std::string& text) { return text.substr(text.rfind('\n', text.size() - 2) + 1); }

}  // namespace

TEST_CASE_METHOD(Calls, "A resumed run equals the unbroken one") {
  write("on.csv", "1,0,1\n0,0,1\n");
  const std::string start = GENERATE("--seed 9 -p width=7 -p rate=0.3 -p mood=wild", "-i board.on=@on.csv");
  const std::string unbroken = csv(walk + start + " --steps 11 --checkpoint @whole.npz");
  csv(walk + start + " --steps 5 --checkpoint @half.npz");
  CHECK(csv(walk + "--steps 11 --resume @half.npz --checkpoint @resumed.npz") == unbroken);
  CHECK(read("resumed.npz") == read("whole.npz"));
  CHECK(csv(walk + start + " --steps 11 --resume @half.npz") == unbroken);
}

TEST_CASE_METHOD(Calls, "A resumed run changes a parameter when asked to") {
  write("add.rule",
        "program add; parameter width = 2; parameter gain = 1; parameter twice = 2 * gain;\n"
        "grid line[width] of n: int; end step do foreach line do n <= n + twice; end end\n"
        "observe first = line[0].n;");
  const std::string run = "@add.rule --backend " + std::string(GENERATE("interp", "cpu"));
  csv(run + " -p gain=2 --steps 3 --checkpoint @a.npz");
  const std::string changed = run + " -p gain=2 --resume @a.npz --change gain=50 --checkpoint @a.npz";
  CHECK(last_line(csv(changed + " --steps 5")) == "5,212\n");
  CHECK(last_line(csv(changed + " --steps 6")) == "6,312\n");
  CHECK(last_line(csv(run + " --resume @a.npz --steps 7")) == "7,412\n");
  CHECK(contains(call("run " + run + " --resume @a.npz -p gain=2").err, "give --change gain=2"));
  CHECK(contains(call("run " + run + " --resume @a.npz --change width=3").err, "size of grid 'line'"));
  CHECK(contains(call("run " + run + " --change gain=3").err, "--change needs --resume"));

  const std::string sweep = run + " --runs 2 --checkpoint @s{}.npz";
  csv(sweep + " --steps 1");
  CHECK(csv(sweep + " --resume @s{}.npz --change gain=4 --steps 2") ==
        "seed,generation,first\n0,2,10\n1,2,10\n");
}

TEST_CASE_METHOD(Calls, "Compiled code resumes the interpreter's checkpoint, and sweeps as it does") {
  csv(walk + "--steps 9 --checkpoint @whole.npz");
  csv(walk + "--steps 4 --checkpoint @half.npz");
  csv(walk + "--steps 9 --resume @half.npz --checkpoint @resumed.npz --backend cpu --strategy general");
  CHECK(read("resumed.npz") == read("whole.npz"));
  const std::string sweep = walk + "--steps 6 --every 3 --sweep width=3:6:1 --runs 3 --threads 3";
  CHECK(csv(sweep + " --backend cpu --strategy general") == csv(sweep));
}

TEST_CASE_METHOD(Calls, "A checkpoint remembers the total of steps, and a stop") {
  const std::string unbroken = csv(walk + "--steps 7 --checkpoint @{}.npz --checkpoint-every 3");
  CHECK(file_count() == 3);
  CHECK(csv(walk + "--resume @000003.npz") == unbroken);
  const std::string stopped = csv(walk + "-p limit=4 --checkpoint @stopped.npz");
  CHECK(csv(walk + "--resume @stopped.npz --steps 9") == stopped);
}

// The file was saved by --seed 42 -p width=6 -p mood=wild --steps 4. It must never be made anew.
TEST_CASE_METHOD(Calls, "A checkpoint of version 1 opens") {
  CHECK(last_line(csv(walk + "--resume tests/run/walk_version_1.npz --steps 4")) ==
        "4,46,79.71470469236374,6\n");
  CHECK(last_line(csv(walk + "--resume tests/run/walk_version_1.npz --steps 10")) ==
        "10,122,215.67038583755493,687\n");
}

TEST_CASE_METHOD(Calls, "NumPy opens a checkpoint, and one that NumPy saved again resumes") {
  csv(walk + "--steps 2 --seed 8 --checkpoint @a.npz -o marks=@marks.npy");
  const char* const script = R"(
import numpy, os, sys
os.chdir(sys.argv[1])
saved = numpy.load("a.npz")
marks = saved["field/board.marks"]
print(saved["program"].item(), saved["generation"], saved["seed"], saved["parameter/rate"].dtype)
print(marks.shape, marks.dtype, (marks == numpy.load("marks.npy")).all(), saved["field/line.on"].dtype)
import zipfile
zipfile.ZIP64_LIMIT = 0  # Every size and offset is written as those past 4 GB are.
numpy.savez_compressed("b.npz", **saved)
numpy.savez("c.npz", **{name: array.astype(array.dtype.newbyteorder(">"), order="F") for name, array in saved.items()}))";
  const Outcome outcome = execute({"/usr/bin/python3", "-c", script, path("")});
  CAPTURE(outcome.err);
  CHECK(outcome.out == "b'walk' 2 8 float32\n(3, 5, 2) int8 True uint16\n");
  const std::string rows = csv(walk + "--steps 5 --seed 8 --checkpoint @whole.npz");
  for (const char* file : {"b", "c"}) {
    CHECK(csv(walk + formatted("--steps 5 --resume @{}.npz --checkpoint @resumed.npz", file)) == rows);
    CHECK((read("resumed.npz") == read("whole.npz")));
  }
}

TEST_CASE_METHOD(Calls, "A checkpoint that does not belong is refused with the reason") {
  csv(walk + "--steps 5 --seed 3 --checkpoint @a.npz");
  check_refusal("life --resume @a.npz", Status::BadInput, "of program \"walk\"");
  check_refusal(walk + "--resume @a.npz --boundary fixed", Status::BadInput, "another version of walk");
  check_refusal(walk + "--resume @a.npz -p rate=0.25", Status::BadCall, "saved with rate=0.5");
  check_refusal(walk + "--resume @a.npz --seed 4", Status::BadCall, "--seed 3");
  check_refusal(walk + "--resume @a.npz --steps 4", Status::BadCall, "at generation 5");

  std::string bytes = read("a.npz");
  write("short.npz", bytes.substr(0, bytes.size() - 100));
  check_refusal(walk + "--resume @short.npz", Status::BadInput, "cut short");
  bytes[bytes.find("NUMPY", bytes.find("field/board.heat")) + 130] ^= 1;
  write("flipped.npz", bytes);
  check_refusal(walk + "--resume @flipped.npz", Status::BadInput,
                "(field/board.heat): error: the file is damaged");

  io::NpzWriter future(path("future.npz"));
  const std::int64_t version = 4;
  future.begin("gcac_checkpoint", {io::Element::I64, {}});
  future.write(std::as_bytes(std::span(&version, 1)));
  future.commit();
  check_refusal(walk + "--resume @future.npz", Status::BadInput, "has version 4");
}

TEST_CASE_METHOD(Calls, "A write that fails half way leaves the previous checkpoint whole") {
  csv(walk + "--steps 1 --checkpoint @a.npz");
  const std::string before = read("a.npz");
  const Outcome outcome =
      execute({"bash", "-c", R"(ulimit -f 2; "$0" run $1 --backend interp --steps 2 --checkpoint "$2")",
               built("gcac"), walk, path("a.npz")});
  CHECK(outcome.status == 3);
  CHECK(contains(outcome.err, "cannot write"));
  CHECK(read("a.npz") == before);
  CHECK(file_count() == 1);
}

TEST_CASE_METHOD(Calls, "A sweep resumes each run from its own checkpoint, or afresh if it has none") {
  const std::string unbroken = csv(walk + "--runs 3 --steps 6");
  csv(walk + "--runs 2 --steps 2 --checkpoint @{}.npz");
  CHECK(csv(walk + "--runs 3 --steps 6 --resume @{}.npz") == unbroken);
}

TEST_CASE_METHOD(Calls, "The runs that a sweep never began get its saved settings") {
  const std::string settings = "--steps 6 -p rate=0.25 -p width=7 ";
  csv(walk + settings + "--runs 2 --checkpoint @{}.npz");
  CHECK(csv(walk + "--runs 3 --resume @{}.npz") == csv(walk + settings + "--runs 3"));

  write("on.csv", "1,0,1\n0,0,1\n");
  const std::string loaded = "--steps 6 -i board.on=@on.csv ";
  csv(walk + loaded + "--runs 2 --checkpoint @on_{}.npz");
  check_refusal(walk + "--runs 3 --resume @on_{}.npz", Status::BadCall, "give the same --input");
  CHECK(csv(walk + loaded + "--runs 3 --resume @on_{}.npz") == csv(walk + loaded + "--runs 3"));
}

TEST_CASE_METHOD(Calls, "A forgotten --resume keeps the later checkpoint") {
  csv(walk + "--steps 50 --checkpoint @a.npz");
  const std::string later = read("a.npz");
  csv(walk + "--steps 9 --checkpoint @a.npz --checkpoint-every 2");
  CHECK(read("a.generation-50.npz") == later);
  csv(walk + "--steps 12 --resume @a.npz --checkpoint @a.npz");
  CHECK(file_count() == 2);
}
