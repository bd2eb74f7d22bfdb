#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>

#include "runtime/jit/compile.hpp"
#include "runtime/jit/tools.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/words.hpp"

namespace gcac::jit {
namespace {

struct Folders {
  std::mutex mutex;
  std::vector<std::string> names;
};

Folders& added_folders() {
  static Folders only;
  return only;
}

// NVIDIA's packages put each version beside the others, and /usr/local/cuda is only one of them.
std::vector<std::string> toolkits() {
  std::vector<std::string> roots = {environment("CUDA_HOME"),
                                    environment("CUDA_PATH"),
                                    environment("CONDA_PREFIX"),
                                    "/usr/local/cuda",
                                    "/opt/cuda",
                                    "/usr"};
  std::erase(roots, "");
  std::set<std::string, std::greater<>> versions;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/usr/local", ignored))
    if (entry.path().filename().string().starts_with("cuda-")) versions.insert(entry.path());
  roots.insert(roots.end(), versions.begin(), versions.end());
  return roots;
}

std::vector<std::string> library_folders() {
  std::vector<std::string> folders = nonempty_parts(environment("LD_LIBRARY_PATH"), ':');
  {
    const std::scoped_lock lock(added_folders().mutex);
    folders.insert(folders.end(), added_folders().names.begin(), added_folders().names.end());
  }
  for (const std::string& root : toolkits())
    for (const char* folder : {"/lib64", "/lib", "/lib/x86_64-linux-gnu", "/lib/aarch64-linux-gnu"})
      folders.push_back(root + folder);
  return folders;
}

}  // namespace

void add_cuda_folder(const std::string& folder) {
  const std::scoped_lock lock(added_folders().mutex);
  added_folders().names.push_back(folder);
}

std::vector<std::string> find_cuda_libraries(std::string_view name) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const std::string& folder : library_folders())
    for (const char* version : {"", ".13", ".12"})
      if (std::string path = formatted("{}/lib{}.so{}", folder, name, version);
          std::filesystem::exists(path, ignored))
        paths.push_back(std::move(path));
  return paths;
}

}  // namespace gcac::jit
