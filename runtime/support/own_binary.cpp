#include "runtime/support/own_binary.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <filesystem>
#include <span>

#include "runtime/support/error.hpp"

// The linker defines it in each binary.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;  // NOLINT(*-identifier*,cert-*)

namespace gcac {

std::string build_identity() {
  const char* const start = reinterpret_cast<const char*>(&__ehdr_start);
  const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(start + __ehdr_start.e_phoff),
                           __ehdr_start.e_phnum);
  // The notes, of which the build id is one, lie in the first segment, as they do in the file.
  std::string notes;
  for (const auto& segment : segments)
    if (segment.p_type == PT_NOTE) notes.append(start + segment.p_offset, segment.p_filesz);
  return notes;
}

std::string find_helper_program(const std::string& name) {
  Dl_info symbol;
  link_map* binary = nullptr;
  ensure(dladdr1(&__ehdr_start, &symbol, reinterpret_cast<void**>(&binary), RTLD_DL_LINKMAP) != 0,
         "the loader knows this binary");
  const std::filesystem::path folder =
      std::filesystem::canonical(*binary->l_name != 0 ? binary->l_name : "/proc/self/exe").parent_path();
  for (const std::filesystem::path& path : {folder / name, folder / "../libexec/gcac" / name})
    if (access(path.c_str(), X_OK) == 0) return path;
  return "";
}

}  // namespace gcac
