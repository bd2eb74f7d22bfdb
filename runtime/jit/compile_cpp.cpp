#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>

#include "runtime/cpu/processor.hpp"
#include "runtime/jit/cache.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/jit/source_parts.hpp"
#include "runtime/jit/tools.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/process.hpp"
#include "runtime/support/temporary_folder.hpp"
#include "runtime/support/words.hpp"

namespace gcac::jit {
namespace {

using Words = std::vector<std::string>;

std::string find_program(const std::string& name) {
  const auto runnable = [](const std::string& path) {
    std::error_code ignored;
    return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, ignored);
  };
  if (name.find('/') != name.npos) return runnable(name) ? name : "";
  for (const std::string& folder : nonempty_parts(environment("PATH"), ':'))
    if (runnable(folder + "/" + name)) return folder + "/" + name;
  return "";
}

// Empty if there is none. As for make, $CXX may be several words: "ccache g++".
Words compiler_command() {
  if (const std::string named = environment("CXX"); !named.empty()) {
    Words words = find_program(named).empty() ? nonempty_parts(named, ' ') : Words{named};
    if (!words.empty()) words[0] = find_program(words[0]);
    return words.empty() || words[0].empty() ? Words{} : words;
  }
  for (const char* name : {"c++", "g++", "clang++"})
    if (const std::string path = find_program(name); !path.empty()) return {path};
  return {};
}

Finished call_compiler(const Words& arguments) {
  if (const auto reason = why_no_cpp_compiler()) throw machine_error("{}", *reason);
  Words command = compiler_command();
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_program(command);
}

std::string first_line_of(const Finished& finished) {
  const std::string log = finished.out + finished.err;
  return log.substr(0, log.find('\n'));
}

// A private folder in which the compiler is run.
class BuildFolder : TemporaryFolder {
 public:
  // Each source becomes an object, all at once.
  Finished compile(const std::vector<std::string>& sources, const Words& options) const {
    const auto call = [&](Words words) {
      words.insert(words.end(), options.begin(), options.end());
      return call_compiler(words);
    };
    if (sources.size() == 1) return call({written("kernels.cpp", sources[0]), "-o", path("kernels.so")});
    // Each object has its own copy of the functions that the kernels share.
    Words link = {"-o", path("kernels.so"), "-Wl,--allow-multiple-definition"};
    std::vector<std::future<Finished>> compilers(sources.size());
    for (std::size_t n = 0; n < sources.size(); ++n) {
      link.push_back(path(formatted("{}.o", n)));
      compilers[n] =
          std::async(call, Words{"-c", written(formatted("{}.cpp", n), sources[n]), "-o", link.back()});
    }
    for (auto& compiler : compilers)
      if (Finished finished = compiler.get(); finished.status != 0) return finished;
    return call(link);
  }

  std::string library() const { return read_file(path("kernels.so"), 1 << 30); }

 private:
  std::string written(std::string_view name, const std::string& text) const {
    if (!(std::ofstream(path(name)) << text << std::flush))
      throw machine_error("cannot write {}: {}", path(name), std::strerror(errno));
    return path(name);
  }
};

std::string run_compiler(std::string_view source, const Words& options) {
  const BuildFolder folder;
  const Finished finished = folder.compile(SourceParts(source).texts(), options);
  if (finished.status == 0) return folder.library();
  if (finished.status == 128 + SIGINT) throw Error(Status::Interrupted, "interrupted");
  const std::string name = joined(compiler_command(), " ");
  const std::string log = finished.out + finished.err;
  for (const char* sign : {"No space left", "Killed", "out of memory", "memory exhausted", "File size limit"})
    if (finished.status > 128 || log.find(sign) != log.npos)
      throw machine_error("{} ran out of memory or disk space, or was stopped: {}", name,
                          first_line_of(finished));
  // If it cannot compile this either, the fault is not in our source.
  constexpr const char* version_test =
      "#if defined(__clang__) ? __clang_major__ < 14 : __GNUC__ < 11\n#error too old\n#endif\n";
  if (const Finished empty = folder.compile({version_test}, options); empty.status != 0)
    throw machine_error("the C++ compiler {} does not work ({}); install g++ 11 or later, or set CXX", name,
                        first_line_of(empty));
  report_rejection(name, options, log, source);
}

std::string cpp_compiler_identity(std::string_view march) {
  std::string identity = march == "native" ? cpu::identity() : std::string(march);
  for (const std::string& word : compiler_command())
    identity += "\n" + word + " " + file_identity(find_program(word));
  return identity;
}

}  // namespace

std::optional<std::string> why_no_cpp_compiler() {
  if (!compiler_command().empty()) return std::nullopt;
  if (const std::string named = environment("CXX"); !named.empty())
    return formatted("CXX names the C++ compiler '{}', which was not found", named);
  return "no C++ compiler was found; install one (sudo apt install g++), or set CXX";
}

CppCompiler describe_cpp_compiler() {
  return {joined(compiler_command(), " "), first_line_of(call_compiler({"--version"}))};
}

std::string compile_cpp(std::string_view source, std::string_view march,
                        const std::vector<std::string>& extra) {
  Words options = {"-std=c++20",
                   "-O3",
                   formatted("-march={}", march),
                   "-ffp-contract=off",
                   "-fno-math-errno",
                   "-fno-trapping-math",
                   "-fno-exceptions",
                   "-fno-rtti",
                   "-fno-semantic-interposition",
                   "-Wl,-Bsymbolic",
                   "-w",
                   "-shared",
                   "-fPIC",
                   "-pipe",
                   "-nostdlib"};
  // A long step has hundreds of patches on the stack, and GCC would spend half its time comparing them.
  options.insert(options.end(), {"--param=sccvn-max-alias-queries-per-access=100",
                                 "--param=dse-max-alias-queries-per-store=32"});
#ifdef __x86_64__
  // Otherwise loops use half of each AVX-512 register.
  options.emplace_back("-mprefer-vector-width=512");
  // These processors reorder instructions themselves. GCC 13 can spend most of its time on doing it for them.
  options.emplace_back("-fno-schedule-insns2");
#endif
  options.insert(options.end(), extra.begin(), extra.end());
  // Any loop may become a call to memset.
  options.insert(options.end(), {"-Wl,--as-needed", "-lc", "-lgcc"});
  // Code for other machines must not ask for this one's versions of exp or fmod. Its program has libm
  // already.
  if (march == "native") options.emplace_back("-lm");
  return cached({"shared object", source, joined(options, "\n"), cpp_compiler_identity(march)},
                [&] { return run_compiler(source, options); });
}

}  // namespace gcac::jit
