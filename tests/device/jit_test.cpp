#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <set>

#include "runtime/cpu/library.hpp"
#include "runtime/cpu/memory.hpp"
#include "runtime/cpu/parallel_for.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/jit/cache.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/image_parts.hpp"
#include "runtime/support/words.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::jit {
namespace {

namespace fs = std::filesystem;
using testing::contains;
using testing::error_of;

// An environment variable, set for as long as this lives.
class Setting {
 public:
  Setting(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ~Setting() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

struct FreshCache {
  std::string fetch(const std::vector<std::string_view>& key) {
    return cached(key, [&] { return ++made, joined(key, "+"); });
  }
  std::vector<fs::path> entries() const { return {fs::directory_iterator(folder), {}}; }
  std::string script(std::string_view name, const std::string& body) const {
    std::string path = scratch.write(name, "#!/bin/sh\n" + body + "\n");
    chmod(path.c_str(), 0700);
    return path;
  }

  testing::Scratch scratch;
  std::string folder = scratch.path("deep/cache");
  Setting cache{"GCAC_CACHE", folder};
  int made = 0;
};

// Starts `work` in a process of its own.
pid_t in_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) _exit(work() ? 0 : 1);
  return child;
}

bool succeeded(pid_t child) {
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST_CASE_METHOD(FreshCache, "the cache makes each thing once, in a private folder") {
  CHECK(fetch({"ab", "c"}) == "ab+c");
  CHECK(fetch({"ab", "c"}) == "ab+c");
  CHECK(fetch({"a", "bc"}) == "a+bc");
  CHECK(made == 2);
  CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
}

TEST_CASE_METHOD(FreshCache, "a damaged entry is a miss, and is mended") {
  fetch({"key"});
  const std::string path = entries().at(0);
  const std::string whole = read_file(path, 1000);
  for (const std::string& damaged :
       {std::string(), whole.substr(0, 20), whole.substr(0, 33), whole + "x", "?" + whole.substr(1)}) {
    write_file(path, damaged);
    CHECK(fetch({"key"}) == "key");
    CHECK(read_file(path, 1000) == whole);
  }
}

TEST_CASE_METHOD(FreshCache, "a cache that others can write to is not trusted") {
  fetch({"key"});
  chmod(folder.c_str(), 0777);
  CHECK(fetch({"key"}) == "key");
  CHECK(made == 2);
  CHECK(contains(testing::gcac({"doctor"}).out, "other users can write to it"));
}

TEST_CASE_METHOD(FreshCache, "a cache that cannot be written still works") {
  fetch({"old"});
  chmod(folder.c_str(), 0500);
  // Permissions do not bind root, but a limit on the size of files does, as a full disk would.
  CHECK(succeeded(in_child([&] {
    const rlimit nothing{};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &nothing);
    return fetch({"old"}) == "old" && made == 1 && fetch({"new"}) == "new";
  })));
  chmod(folder.c_str(), 0700);
  CHECK(entries().size() == 1);
  const Setting impossible("GCAC_CACHE", scratch.write("file", "") + "/cache");
  CHECK(fetch({"new"}) == "new");
}

TEST_CASE_METHOD(FreshCache, "two processes can fill the cache at once") {
  const auto fill = [] {
    for (char letter = 'a'; letter <= 'z'; ++letter) {
      std::string content(100'000, letter);
      if (cached({{&letter, 1}}, [&] { return content; }) != content) return false;
    }
    return true;
  };
  const pid_t other = in_child(fill);
  CHECK(fill());
  CHECK(succeeded(other));
  CHECK(entries().size() == 26);
}

TEST_CASE_METHOD(FreshCache, "trimming removes what was used longest ago, and only our own files") {
  fetch({"one"});
  fetch({"two"});
  for (const fs::path& entry : entries())
    fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
  fetch({"one"});
  write_file(folder + "/thesis.txt", std::string(1000, 'x'));
  CHECK(trim_cache(50) == 35);
  CHECK(entries().size() == 2);
  fetch({"one"});
  CHECK(made == 2);
}

TEST_CASE_METHOD(FreshCache, "C++ is compiled without fusing, for each level, and loaded") {
  constexpr std::string_view source = R"(
    extern "C" float twice_rounded(float x) { return x * x - 1; }
    extern "C" float once_rounded(float x) { return __builtin_fmaf(x, x, -1); })";
  for (const std::string_view march :
       {cpu::levels()[0].march, cpu::level().march, std::string_view("native")}) {
    REQUIRE(cpu::runs(march));
    const cpu::Library library(compile_cpp(source, march));
    CHECK(library.function<float(float)>("twice_rounded")(1 + 0x1p-13F) == 0x1p-12F);
    CHECK(library.function<float(float)>("once_rounded")(1 + 0x1p-13F) == 0x1p-12F + 0x1p-26F);
  }
}

TEST_CASE_METHOD(FreshCache, "a library that the loader keeps is not mistaken for the next") {
  for (const int answer : {1, 2}) {
    const cpu::Library library(compile_cpp(formatted("extern \"C\" int answer() {{ return {}; }}", answer),
                                           "native", {"-Wl,-z,nodelete"}));
    CHECK(library.function<int()>("answer")() == answer);
  }
}

TEST_CASE_METHOD(FreshCache, "a hit starts no compiler, until the compiler changes") {
  const std::string body = formatted("echo >> '{}'; exec c++ \"$@\"", scratch.path("starts"));
  const Setting compiler("CXX", script("odd $(name); c++", body));
  compile_cpp("int x;");
  compile_cpp("int x;");
  CHECK(scratch.read("starts").size() == 1);
  script("odd $(name); c++", body + " -g0");
  compile_cpp("int x;");
  CHECK(scratch.read("starts").size() == 2);
}

TEST_CASE_METHOD(FreshCache, "kernels are compiled side by side, with the results of one compiler") {
  const std::string body = formatted("echo >> '{}'; exec c++ \"$@\"", scratch.path("starts"));
  const Setting compiler("CXX", script("counting", body));
  const Setting threads("OMP_NUM_THREADS", "3");
  const auto rows = [](const std::string& backend) {
    return testing::gcac({"run", "life", "--size", "64x64", "--steps", "9", "--backend", backend}).out;
  };
  CHECK(rows("cpu") == rows("interp"));
  // Three objects, and the link.
  CHECK(scratch.read("starts").size() == 4);
}

TEST_CASE_METHOD(FreshCache, "a missing or broken compiler says what to install") {
  const auto compile = [] { compile_cpp("int x;"); };
  {
    const Setting broken("CXX", script("broken", "echo cannot execute cc1plus; exit 1"));
    CHECK(contains(error_of(compile), "does not work (cannot execute cc1plus)"));
  }
  {
    const Setting old("CXX", "g++ -U__GNUC__ -D__GNUC__=10");
    CHECK(contains(error_of([] { compile_cpp("int x = newer_builtin();"); }), "install g++ 11 or later"));
  }
  const Setting unnamed("CXX", "");
  const Setting nowhere("PATH", folder);
  CHECK(contains(error_of(compile), "sudo apt install g++"));
  const Setting nvrtc("GCAC_NVRTC", scratch.path("absent.so"));
  CHECK(contains(error_of([] { compile_cuda("", 90); }), "absent.so, which is not a file"));
  const testing::Outcome doctor = testing::gcac({"doctor"});
  CHECK(doctor.status == 0);
  CHECK(contains(doctor.out, "cpu back end  not available: no C++ compiler"));
  CHECK(contains(doctor.out, "cuda back end not available"));
  const Setting damaged("GCAC_NVRTC", scratch.write("damaged.so", "not a library"));
  CHECK(contains(error_of([] { compile_cuda("", 90); }), "NVRTC cannot be loaded"));
}

TEST_CASE_METHOD(FreshCache, "rejected source is our bug, and the log is kept") {
  const Setting temporary("TMPDIR", scratch.path(""));
  std::vector<std::function<void()>> compilers = {[] { compile_cpp("int x = undeclared;"); }};
  if (!why_no_nvrtc()) compilers.emplace_back([] { compile_cuda("int x = undeclared;", 90); });
  for (const auto& compile : compilers) {
    const std::string error = error_of(compile);
    CHECK(error.starts_with("internal error"));
    CHECK(!contains(error, "undeclared"));
    CHECK(contains(read_file(error.substr(error.rfind(' ') + 1), 1 << 20), "int x = undeclared;"));
  }
}

TEST_CASE_METHOD(FreshCache, "CUDA is compiled with no GPU", "[nvrtc]") {
  constexpr std::string_view source = R"(
    extern "C" __global__ void plain(float* x) { x[0] = x[1] * x[2] + x[3]; }
    extern "C" __global__ void stacked(int* x) {
      int table[100];
      for (int i = 0; i < 100; ++i) table[x[i]] = i;
      *x = table[*x];
    })";
  const CudaCode code = compile_cuda(source, 90);
  CHECK(code.image.starts_with("\177ELF"));
  REQUIRE(code.kernels.size() == 2);
  for (const KernelResources& kernel : code.kernels) {
    CHECK(kernel.registers > 0);
    CHECK(kernel.stack_bytes == (kernel.name == "stacked" ? 400 : 0));
  }
  CHECK(!contains(compile_cuda(source, 90, {.ptx = true}).image, "fma.rn"));
  CHECK(contains(compile_cuda(source, 90, {.ptx = true, .fuse = true}).image, "fma.rn"));
  CHECK(contains(compile_cuda(source, 990).image, formatted(".target sm_{}", describe_nvrtc().archs.back())));
  CHECK(contains(error_of([&] { compile_cuda(source, 30); }), "the GPU is sm_30"));
}

TEST_CASE_METHOD(FreshCache, "NVRTC compiles each kernel once, in one of several parts", "[nvrtc]") {
  const std::string source = testing::gcac({"emit", "ants"}).out;
  std::set<std::string> written;
  for (const std::string& line : nonempty_parts(source, '\n'))
    if (line.starts_with("GCAC_KERNEL("))
      written.insert(nonempty_parts(nonempty_parts(line, '(')[1], ',')[0]);
  REQUIRE(written.size() >= 3);

  const CudaCode code = compile_cuda(source, 90);
  const std::vector<std::string> parts = parts_of_image(code.image);
  CHECK((parts.size() > 1) == (cpu::default_threads() > 1));
  CHECK(code.kernels.size() == written.size());
  for (const std::string& name : written)
    CHECK(std::ranges::count_if(parts, [&](const std::string& part) { return contains(part, name); }) == 1);
}

TEST_CASE("host buffers are zeroed and aligned, or refused with both sizes") {
  const cpu::Buffer buffer(5'000'001);
  CHECK(reinterpret_cast<std::uintptr_t>(buffer.data()) % 4096 == 0);
  CHECK(std::ranges::count(buffer.as<char>(), 0) == 5'000'001);
  CHECK(
      contains(error_of([] { const cpu::Buffer huge(2'000'000'000'000'000); }), "needs 2 PB of memory, but"));
  CHECK(succeeded(in_child([] {
    const rlimit limit{1 << 30, 1 << 30};
    return setrlimit(RLIMIT_AS, &limit) == 0 && cpu::free_memory() < 1 << 30;
  })));
}

}  // namespace
}  // namespace gcac::jit
