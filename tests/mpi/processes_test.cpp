// Whole jobs on this machine. GCAC_MPIRUN names a launcher.

#include <cstdio>
#include <cstdlib>

#include "runtime/support/files.hpp"
#include "tests/run/calls.hpp"

namespace gcac::testing {
namespace {

constexpr const char *mpich = "mpirun.mpich -hosts localhost",
                     *open_mpi_options = " --oversubscribe --allow-run-as-root";

// Ubuntu 24.04's MPICH starts every process as a job of its own, which gcac refuses.
std::string working_launcher() {
  if (const char* named = std::getenv("GCAC_MPIRUN")) return named;
  for (const std::string& launcher : {std::string(mpich), std::string("mpirun.openmpi") + open_mpi_options}) {
    const Outcome outcome = Calls().shell(launcher + " -n 2 gcac run life --backend cpu --steps 0 --mpi");
    if (outcome.status != 127 && !contains(outcome.err, "does not go with the library")) return launcher;
    WARN(launcher << " is missing or broken: " << outcome.err);
  }
  FAIL("no launcher starts two processes as one job; install Open MPI or MPICH, or set GCAC_MPIRUN");
  return "";
}

const std::string& launcher() {
  static const std::string found = working_launcher();
  return found;
}

class Jobs : public Calls {
 public:
  // The launcher's words come first, and `gcac` stands for the program.
  Outcome launch(const std::string& line) const {
    std::vector<std::string> words = split(formatted("{} {}", launcher(), line), ' ');
    for (std::string& word : words) word = word == "gcac" ? built("gcac") : replaced(word, "@", path(""));
    return execute(words);
  }

  std::string split_csv(int processes, const std::string& arguments) const {
    const Outcome outcome = launch(formatted("-n {} gcac run --mpi {}", processes, arguments));
    CAPTURE(processes, arguments, outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }

  // The CSV, a picture and the whole state are those of one process.
  void check_same(const std::string& arguments, std::initializer_list<int> counts) const {
    const std::string call = arguments + " --every 7 --checkpoint @state.npz -o @picture.png";
    const std::string rows = csv(call), state = read("state.npz"), picture = read("picture.png");
    for (const int processes : counts) {
      CAPTURE(arguments, processes);
      for (const char* file : {"state.npz", "picture.png"}) std::filesystem::remove(path(file));
      CHECK(split_csv(processes, call) == rows);
      CHECK((read("state.npz") == state));
      CHECK((read("picture.png") == picture));
    }
  }

  void check_one_message(const std::string& line, Status status, const std::string& cause) const {
    const Outcome outcome = launch(line);
    CAPTURE(line, outcome.err);
    CHECK(outcome.status == int(status));
    CHECK(contains(outcome.err, cause));
    CHECK(outcome.err.find("error:") == outcome.err.rfind("error:"));
  }
};

void check_splitting(const std::string& backend) {
  const Jobs jobs;
  const std::string on = " --backend " + backend;
  jobs.check_same("life --size 1000x301 --steps 30" + on, {1, 2, 3});
  jobs.check_same("life --size 70x3 --steps 20" + on, {5});
  jobs.check_same("ising --size 260x130 --steps 9 --seed 5" + on, {3});
  jobs.check_same("heat --size 300x200 --steps 20" + on, {3});
  jobs.check_same("heat3d --size 21x18x70 --steps 15" + on, {3});
  jobs.check_same("elementary --size 100003 --steps 40" + on, {2});
  jobs.check_same("sandpile --size 11x11 -p heap=100" + on, {2});
  jobs.check_same("tests/differential/forms/wide_discs.rule --size 90x75 --steps 2" + on, {3});
  jobs.check_same("tests/mpi/links.rule --steps 8" + on, {2, 5});
  jobs.check_same("tests/mpi/links.rule --size 9000x4 --steps 3" + on, {3});
  jobs.check_same("tests/differential/forms/running_sums.rule --size 70x90 -p reach=7 --steps 3" + on, {3});
  jobs.check_same("tests/mpi/study.rule --steps 8" + on, {2, 3});
  jobs.check_same("flood --size 21x30 -p interval=30" + on, {3});
  jobs.check_same("multigrid --size 31" + on, {2});
  jobs.check_one_message("-n 3 gcac run --mpi tests/mpi/study.rule --steps 12" + on, Status::BadInput,
                         "late, in cell (0, 60), in generation 9");
}

TEST_CASE("Any number of processes gives the bits of one") { check_splitting("cpu"); }

TEST_CASE("So do processes that share a GPU", "[gpu]") { check_splitting("cuda"); }

TEST_CASE_METHOD(Jobs, "A checkpoint resumes on another number of processes") {
  const std::string life = "life --backend cpu --size 200x150 ";
  const std::string rows = csv(life + "--steps 50 -o @whole.npy");
  split_csv(3, life + "--steps 21 --checkpoint @half.npz");
  CHECK(split_csv(2, life + "--steps 50 --resume @half.npz -o @split.npy") == rows);
  CHECK((read("split.npy") == read("whole.npy")));
}

TEST_CASE_METHOD(Jobs, "A file that breaks a plan's guard in one slab changes the plan of all") {
  write("count.rule",
        "program count; grid g[3, 4] of n: int; end step do foreach g do n <= self[0, 1].n % 4; end end "
        "observe total = sum(c in g: c.n);");
  write("start.csv", "1,2,3\n0,1,2\n3,3,3\n0,1001,2\n");
  CHECK(split_csv(2, "@count.rule --backend cpu -i @start.csv --steps 1 --every 1") ==
        "generation,total\n0,1021\n1,21\n");
}

TEST_CASE_METHOD(Jobs, "So does one in which a single cell's count does not suit its stage") {
  write("ill.rule",
        "program ill; grid g[3, 4] of days: int; ill: bool = true; end "
        "step do foreach g do if ill then days <= days + 1; ill <= days < 2; end end end "
        "observe total = sum(c in g: c.days);");
  write("start.csv", "0,0,0\n0,0,0\n0,0,0\n0,3,0\n");
  CHECK(split_csv(2, "@ill.rule --backend cpu -i days=@start.csv --steps 4") == "generation,total\n4,37\n");
}

// ASan cannot start under a limit on data.
#ifndef GCAC_SANITIZE
TEST_CASE_METHOD(Jobs, "No process holds the whole grid, even to save it") {
  write("wide.rule",
        "program wide; grid g[4096, 16384] of n: int = 1; end step do foreach g do n <= n + x; end end "
        "observe total = sum(c in g: c.n);");
  // A limit on data counts the memory that can be written. The grid has 537 MB.
  const std::string limited = "prlimit --data=450000000 gcac run @wide.rule --backend cpu --steps 2 --mpi";
  check_one_message("-n 1 " + limited, Status::Machine, "needs 537 MB");
  std::filesystem::create_symlink("/dev/null", path("cells.npy"));
  const Outcome outcome = launch("-n 4 " + limited + " -o @cells.npy");
  CAPTURE(outcome.err);
  CHECK(outcome.out == formatted("generation,total\n2,{}\n", 4096LL * 4096 * 16384));
}
#endif

TEST_CASE_METHOD(Jobs, "A sweep spreads over the processes, whatever its links") {
  const std::string sweep =
      "ants --backend interp --size 16x16 --steps 30 --every 10 --sweep ants=1,2,5 --runs 3 ";
  CHECK(split_csv(4, sweep + "-o @split_{ants}_{seed}.npy --stats @stats.json") ==
        csv(sweep + "-o @whole_{ants}_{seed}.npy"));
  CHECK(read("split_5_1.npy") == read("whole_5_1.npy"));
  CHECK(contains(read("stats.json"), "\"runs\": 9"));
}

TEST_CASE_METHOD(Jobs, "Each process of a sweep keeps to its share of the memory") {
  const auto free_gigabytes = [&](int processes) {
    const std::string err =
        launch(
            formatted("-n {} gcac run --mpi heat --backend cpu --size 1000000x1000000 --runs 4", processes))
            .err;
    CAPTURE(err);
    double amount = 0;
    char prefix = 0;
    REQUIRE(std::sscanf(err.substr(err.find("but ")).c_str(), "but %lf %c", &amount, &prefix) == 2);
    return amount * (prefix == 'M' ? 1e-3 : prefix == 'T' ? 1e3 : 1);
  };
  CHECK(free_gigabytes(4) < free_gigabytes(1) / 2);
}

TEST_CASE_METHOD(Jobs, "A signal to the leader alone saves every process's runs") {
  const std::string run =
      "gcac run walk.rule --mpi --backend interp --runs 2 --every 1e12 --checkpoint run_{seed}.npz";
  write("leader", "echo $$ > pid; exec " + run);
  // The signal follows the first row, which shows that the sweep has begun.
  const Outcome outcome = shell(formatted(R"(mkfifo rows
      timeout -s KILL 60 {} -n 1 bash leader : -n 1 {} > rows &
      {{ read -r; read -r; kill -TERM $(< pid); cat; }} < rows
      wait $!)",
                                          launcher(), run));
  CAPTURE(outcome.err);
  CHECK(outcome.status == int(Status::Interrupted));
  CHECK(has("run_0.npz"));
  CHECK(has("run_1.npz"));
}

TEST_CASE_METHOD(Jobs, "A failure on any process ends all, with one message") {
  const std::string life = "gcac run life --backend cpu --mpi";
  check_one_message("-n 3 gcac run nbody --backend cpu --mpi", Status::BadInput, "nbody.rule:");
  check_one_message("-n 3 " + life + " --step 3", Status::BadCall, "--step");
  check_one_message("-n 3 " + life + " -i @absent.npy", Status::BadInput, "absent.npy");
  check_one_message("-n 3 gcac run life --backend interp --mpi", Status::BadCall, "--backend");
  check_one_message("-n 2 " + life + " : -n 1 gcac run @absent.rule --mpi", Status::BadInput, "process 2: ");
  check_one_message("-n 1 " + life + " : -n 1 gcac run heat --backend cpu --mpi", Status::BadCall,
                    "different programs");
#ifndef GCAC_SANITIZE
  const std::string large = life + " --size 65536x65536";
  check_one_message("-n 2 " + large + " : -n 1 prlimit --data=300000000 " + large, Status::Machine,
                    "process 2: ");
#endif
  // In the middle of a run, and then in the middle of a sweep.
  std::filesystem::create_symlink("/dev/full", path("frame_000016.npy"));
  check_one_message("-n 3 " + life + " --steps 32 --every 8 -o @frame_{}.npy", Status::Machine,
                    "frame_000016.npy");
  std::filesystem::create_symlink("/dev/full", path("seed_16.npy"));
  check_one_message("-n 2 " + life + " --seed 15 --runs 4 -o @seed_{seed}.npy", Status::Machine,
                    "process 1: ");
}

TEST_CASE_METHOD(Jobs, "Processes that MPI does not join into their launcher's job write nothing") {
  const std::string life = " gcac run life --backend cpu --steps 3 --mpi -o a.npy";
  check_refused(shell("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0" + life), Status::Machine,
                "a job of 1 where 4 were started");
  check_refused(shell("PMIX_RANK=2 GCAC_MPI=libmpich.so.12" + life), Status::Machine, "this is process 2");
  CHECK(!has("a.npy"));
  // A batch script is one process, however many it may start; and mpirun starts its own daemons by srun.
  CHECK(shell("SLURM_NTASKS=4 SLURM_PROCID=0" + life).status == 0);
  CHECK(shell(launcher() + " -n 2 env SLURM_STEP_NUM_TASKS=1" + life).status == 0);
}

TEST_CASE_METHOD(Jobs, "The library is the one beside conda's mpirun, even through a script", "[oldest]") {
  const std::string life = "life --backend cpu --size 200x150 --steps 20";
  write("script", formatted("LD_DEBUG=libs gcac run {} --mpi; exit", life));
  const Outcome outcome = shell(oldest("newest/bin/mpirun") + open_mpi_options + " -n 2 bash script");
  CHECK(outcome.out == csv(life));
  CHECK(contains(outcome.err, "calling init: " + std::filesystem::canonical(oldest("newest")).string() +
                                  "/lib/libmpi.so.40"));
}

TEST_CASE_METHOD(Jobs, "Only --mpi needs an MPI library") {
  const auto without_library = [&](std::vector<std::string> more) {
    more.insert(more.begin(),
                {"env", "GCAC_MPI=" + path("absent.so"), built("gcac"), "run", "life", "--backend", "cpu"});
    return execute(more);
  };
  CHECK(without_library({}).status == 0);
  const Outcome outcome = without_library({"--mpi"});
  CHECK(outcome.status == int(Status::Machine));
  CHECK(contains(outcome.err, "--mpi needs MPICH or Open MPI"));
}

}  // namespace
}  // namespace gcac::testing
