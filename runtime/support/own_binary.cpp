#include "runtime/support/own_binary.hpp"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <span>

namespace gcac {
namespace {

dl_phdr_info own_binary() {
  const auto keep_if_own = [](dl_phdr_info* binary, std::size_t /*size*/, void* kept) {
    const auto holds_this_code = [&](const ElfW(Phdr) & segment) {
      return reinterpret_cast<ElfW(Addr)>(&own_binary) - binary->dlpi_addr - segment.p_vaddr <
             segment.p_memsz;
    };
    *static_cast<dl_phdr_info*>(kept) = *binary;
    return int(std::ranges::any_of(std::span(binary->dlpi_phdr, binary->dlpi_phnum), holds_this_code));
  };
  dl_phdr_info binary = {};
  dl_iterate_phdr(keep_if_own, &binary);
  return binary;
}

}  // namespace

// The build id is one of the notes.
std::string build_identity() {
  const dl_phdr_info binary = own_binary();
  std::string notes;
  for (const auto& segment : std::span(binary.dlpi_phdr, binary.dlpi_phnum))
    if (segment.p_type == PT_NOTE)
      notes.append(reinterpret_cast<const char*>(binary.dlpi_addr + segment.p_vaddr), segment.p_filesz);
  return notes;
}

std::string find_helper_program(const std::string& name) {
  // The loader has no name for the executable.
  const std::string binary = own_binary().dlpi_name;
  const std::filesystem::path folder =
      std::filesystem::weakly_canonical(binary.empty() ? "/proc/self/exe" : binary).parent_path();
  for (const std::filesystem::path& path : {folder / name, folder / "../libexec/gcac" / name})
    if (access(path.c_str(), X_OK) == 0) return path;
  return "";
}

}  // namespace gcac
