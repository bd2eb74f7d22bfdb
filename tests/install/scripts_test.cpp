#include <sys/stat.h>

#include <filesystem>

#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {
namespace {

// tools/setup, in an empty checkout, with stand-ins that record what would be installed.
class SetupTrial {
 public:
  SetupTrial() {
    std::filesystem::create_directory(scratch_.path("tools"));
    std::filesystem::copy("tools/setup", scratch_.path("tools/setup"));
    // The path holds nothing else, so that the machine's own installers cannot be met.
    for (const char* program :
         {"bash", "cat", "chmod", "cut", "dirname", "env", "grep", "head", "mkdir", "readlink", "sed"})
      std::filesystem::create_symlink(formatted("/usr/bin/{}", program), scratch_.path(program));
    add_installer("apt-get");
    add_installer("mvn");
    stand_in("id", "echo 1000");
    stand_in("sudo", "printf 'sudo ' >>\"$(dirname \"$0\")/log\"; exec \"$@\"");
  }

  void add_installer(std::string_view name) const {
    stand_in(name, formatted("echo {} \"$@\" >>\"$(dirname \"$0\")/log\"; echo chatter", name));
  }

  std::string run_antlr() const {
    stand_in("java", "echo \"$@\"");
    return execute({"env", "PATH=" + scratch_.path(""), scratch_.path("build/antlr/bin/antlr4"), "Rule.g4"})
        .out;
  }

  // `missing` is a shell pattern. Returns the installers' calls.
  std::string run(std::string_view missing, std::string_view antlr_tool, std::string_view antlr_runtime,
                  const std::string& purpose = "run") const {
    const std::string version =
        formatted("$([ \"$package\" = antlr4 ] && echo {} || echo {})", antlr_tool, antlr_runtime);
    stand_in("dpkg-query",
             formatted("package=$4; case $4 in {}) exit 1;; esac; echo installed {}", missing, version));
    stand_in("apt-cache", "package=$2; case $2 in *cpp1[6-9]*) exit;; esac; echo '  Candidate:' " + version);
    scratch_.write("log", "");
    const Outcome outcome = execute(
        {"env", "-u", "GCAC_ANTLR", "PATH=" + scratch_.path(""), scratch_.path("tools/setup"), purpose});
    CAPTURE(outcome.err);
    CHECK(outcome.status == 0);
    CHECK(outcome.out.empty());
    return scratch_.read("log");
  }

 private:
  void stand_in(std::string_view name, const std::string& body) const {
    chmod(scratch_.write(name, "#!/bin/sh\n" + body + "\n").c_str(), 0700);
  }

  Scratch scratch_;
};

TEST_CASE_METHOD(SetupTrial, "the set-up installs only what is missing") {
  CHECK(run("nothing", "4.7.2-5", "4.9+dfsg-3").empty());
  const std::string calls = run("libfmt-dev|catch2", "4.7.2-5", "4.9+dfsg-3");
  CHECK(calls.starts_with("sudo apt-get"));
  CHECK(calls.ends_with("--no-install-recommends libfmt-dev\n"));
}

TEST_CASE_METHOD(SetupTrial, "Clang is the newest that the distribution has") {
  CHECK(run("*clang*|llvm*", "4.7.2-5", "4.9+dfsg-3", "import")
            .ends_with(" clang-15 libclang-15-dev libclang-cpp15-dev llvm-15-dev\n"));
}

TEST_CASE_METHOD(SetupTrial, "ANTLR comes from conda-forge only where the distribution's pair differs") {
  add_installer("micromamba");
  CHECK(run("*antlr4*", "4.13.2-1", "4.13.2+dfsg-1").ends_with("antlr4 libantlr4-runtime-dev\n"));
  const std::string calls = run("*antlr4*", "4.9.2-2", "4.10+dfsg-1");
  CHECK(contains(calls, "micromamba create"));
  CHECK(!contains(calls, "libantlr4-runtime-dev"));
}

TEST_CASE_METHOD(SetupTrial, "without conda, Maven fetches the tool that goes with the runtime") {
  const std::string calls = run("*antlr4*|maven", "4.9.2-2", "4.10+dfsg-1");
  CHECK(contains(calls, "--no-install-recommends libantlr4-runtime-dev maven\n"));
  CHECK(contains(calls, "-Dartifact=org.antlr:antlr4:4.10:jar:complete"));
  CHECK(run_antlr().ends_with("/build/antlr/bin/../antlr4-4.10-complete.jar Rule.g4\n"));
}

}  // namespace
}  // namespace gcac::testing
