#include <cctype>
#include <filesystem>

#include "runtime/support/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {
namespace {

namespace fs = std::filesystem;

std::string output_of(const std::vector<std::string>& command) {
  const Outcome outcome = execute(command);
  CAPTURE(command, outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

std::string completions(const std::string& prefix, std::vector<std::string> words) {
  words.insert(words.begin(), {"bash", "-c",
                               R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                                  _gcac "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo -n "${COMPREPLY[*]}")",
                               prefix + "/share/bash-completion/completions/gcac", prefix + "/bin/gcac"});
  return output_of(words);
}

// The folder must begin a path, or a checkout in /src would be found in "../src/libstdc++".
bool names_folder(std::string_view bytes, std::string_view folder) {
  for (std::size_t at = bytes.find(folder); at != bytes.npos; at = bytes.find(folder, at + 1))
    if (at == 0 || !(std::isalnum(static_cast<unsigned char>(bytes[at - 1])) || bytes[at - 1] == '.'))
      return true;
  return false;
}

void check_installation(const Scratch& scratch, const std::string& prefix) {
  // A program that does not know where the trees were cannot need them.
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(prefix)) {
    if (!file.is_regular_file()) continue;
    CAPTURE(file.path());
    const std::string bytes = read_file(file.path(), 1 << 30);
    CHECK((!names_folder(bytes, SOURCE_TREE "/") && !names_folder(bytes, BUILD_TREE "/")));
  }
  const auto installed = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"env", "-C", scratch.path(""), prefix + "/bin/gcac"});
    return output_of(arguments);
  };
  scratch.write("r.rle", "x = 3, y = 3\nb2o$2o$bo!\n");
  // The R-pentomino settles at generation 1103, with 116 cells.
  CHECK(installed(
            {"run", "life", "--input", "r.rle", "--steps", "1103", "--size", "1024x1024", "--backend", "cpu"})
            .ends_with("1103,116\n"));
  installed({"build", "life", "-o", "life"});
  CHECK(output_of({scratch.path("life"), "--steps", "5"}) == installed({"run", "life", "--steps", "5"}));

  const std::string manual = read_file(prefix + "/share/man/man1/gcac.1", 1 << 20);
  CHECK(contains(manual, ".SS gcac matmul\n"));
  CHECK(contains(manual, ".TP\n.B \\-\\-steps N\n"));
  CHECK(completions(prefix, {"doc"}) == "doctor");
  CHECK(completions(prefix, {"matmul", "--thr"}) == "--threads");
  CHECK(completions(prefix, {"matmul", "--backend", "c"}) == "cuda cpu");
  CHECK(completions(prefix, {"run", "wirew"}) == "wireworld");
}

TEST_CASE("an installed tree works after it is moved, and another project builds against it") {
  const Scratch scratch;
  output_of({CMAKE, "--install", BUILD_TREE, "--strip", "--prefix", scratch.path("first")});
  fs::rename(scratch.path("first"), scratch.path("moved here"));
  check_installation(scratch, scratch.path("moved here"));

  fs::copy("tests/library/outside", scratch.path("outside"));
  output_of({CMAKE, "-G", "Ninja", "-S", scratch.path("outside"), "-B", scratch.path("outside/build"),
             "-DCMAKE_PREFIX_PATH=" + scratch.path("moved here")});
  output_of({CMAKE, "--build", scratch.path("outside/build")});
  const Outcome client = execute({scratch.path("outside/build/outside"), "cpu", scratch.path("client.npz")});
  CAPTURE(client.out, client.err);
  CHECK((client.out + client.err).empty());
  CHECK(client.status == 0);
}

TEST_CASE("the Debian package works", "[dpkg]") {
  const Scratch scratch;
  const std::string package = scratch.path("gcac.deb");
  output_of({CPACK, "--config", fs::path(BUILD_TREE) / "CPackConfig.cmake", "-B", scratch.path(""), "-D",
             "CPACK_DEBIAN_FILE_NAME=gcac.deb"});
  CHECK(contains(output_of({"dpkg-deb", "--field", package, "Depends"}), "g++"));
  output_of({"dpkg-deb", "--extract", package, scratch.path("root")});
  check_installation(scratch, scratch.path("root/usr"));
}

}  // namespace
}  // namespace gcac::testing
