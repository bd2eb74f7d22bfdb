#include "runtime/jit/cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "runtime/jit/tools.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace gcac::jit {
namespace {

constexpr std::size_t digest_length = 32;
constexpr std::string_view entry_suffix = ".gcac";

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string entry_name(const std::vector<std::string_view>& key) {
  std::string digests;
  for (const std::string_view part : key) digests += digest(part);
  return digest(digests) + std::string(entry_suffix);
}

// An entry is this seal and then its content. The seal covers the name, so a misplaced entry is a miss too.
std::string seal(const std::string& name, std::string_view content) { return digest(name + digest(content)); }

std::optional<std::string> read_entry(const std::string& name) {
  const std::string path = cache_folder() + "/" + name;
  try {
    const std::string entry = read_file(path, cache_limit);
    std::string content = entry.substr(std::min(entry.size(), digest_length));
    if (!entry.starts_with(seal(name, content))) return std::nullopt;
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    return content;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool write_entry(const std::string& name, std::string_view content) {
  try {
    OutputFile file(cache_folder() + "/" + name, 0600);
    file.write(seal(name, content));
    file.write(content);
    file.commit();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string cache_folder() {
  if (std::string own = environment("GCAC_CACHE"); !own.empty()) return own;
  if (const std::string base = environment("XDG_CACHE_HOME"); !base.empty()) return base + "/gcac";
  if (const std::string home = environment("HOME"); !home.empty()) return home + "/.cache/gcac";
  return formatted("/tmp/gcac-cache-{}", geteuid());
}

std::optional<std::string> why_no_cache() {
  const std::string folder = cache_folder();
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0) {
    std::error_code ignored;
    const std::filesystem::path path(folder);
    std::filesystem::create_directories((path.has_filename() ? path : path.parent_path()).parent_path(),
                                        ignored);
    if ((mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) || stat(folder.c_str(), &status) != 0)
      return formatted("it cannot be made: {}", std::strerror(errno));
  }
  if (!S_ISDIR(status.st_mode)) return "it is not a folder";
  // Entries are code that we run.
  if (status.st_uid != geteuid()) return "it belongs to another user";
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) return "other users can write to it; chmod it to 700";
  return std::nullopt;
}

std::optional<std::string> find_cached(const std::vector<std::string_view>& key) {
  return why_no_cache() ? std::nullopt : read_entry(entry_name(key));
}

void store_cached(const std::vector<std::string_view>& key, std::string_view content) {
  if (why_no_cache()) return;
  const std::string name = entry_name(key);
  // Trimming lists the whole folder, so one write in sixteen does it, and every large one.
  if (write_entry(name, content) && (name[0] == '0' || content.size() > cache_limit / 256)) trim_cache();
}

std::string cached(const std::vector<std::string_view>& key, const std::function<std::string()>& make) {
  if (std::optional<std::string> content = find_cached(key)) return *std::move(content);
  std::string content = make();
  store_cached(key, content);
  return content;
}

std::uintmax_t trim_cache(std::uintmax_t limit) {
  namespace fs = std::filesystem;
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code failure;
  for (const fs::directory_entry& file : fs::directory_iterator(cache_folder(), failure)) {
    // Only our own files, since the user may have named a folder that holds others.
    if (file.path().filename().string().find(entry_suffix) != digest_length) continue;
    const std::uintmax_t size = file.file_size(failure);
    if (!failure) entries.push_back({file.last_write_time(failure), size, file.path()});
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.used > b.used; });
  std::uintmax_t kept = 0;
  for (const Entry& entry : entries)
    if (kept + entry.size <= limit || !fs::remove(entry.path, failure)) kept += entry.size;
  return kept;
}

std::string file_identity(const std::string& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  std::error_code ignored;
  return formatted("{} {} {}.{}", std::filesystem::canonical(path, ignored).string(), status.st_size,
                   status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace gcac::jit
