#include "runtime/support/ledger.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"

namespace gcac {
namespace {

using Use = Ledger::Use;

std::string node_key(const struct stat& file) { return formatted("{}:{}", file.st_dev, file.st_ino); }

void refuse_clash(const Use& first, const Use& second) {
  if (first.owner == second.owner) return;
  if (!first.owner.empty() && !second.owner.empty())
    throw call_error("{} would be written twice, by {} and by {}; give each a file of its own", second.path,
                     first.owner, second.owner);
  if (first.kind == FileKind::Checkpoint && second.kind == FileKind::Checkpoint) return;
  const Use &input = first.owner.empty() ? first : second, &output = first.owner.empty() ? second : first;
  throw call_error("{} would replace {}, which this command reads; choose another name", output.owner,
                   input.path);
}

}  // namespace

void Ledger::enter(const std::vector<std::string>& keys, const Use& use) {
  const std::scoped_lock lock(mutex_);
  for (auto [entry, end] = uses_.equal_range(keys[0]); entry != end; ++entry)
    if (entry->second.owner == use.owner) return;
  for (const std::string& key : keys)
    for (auto [entry, end] = uses_.equal_range(key); entry != end; ++entry) refuse_clash(entry->second, use);
  for (const std::string& key : keys) uses_.emplace(key, use);
}

void Ledger::enter(const Use& use) {
  struct stat file = {};
  if (stat(use.path.c_str(), &file) != 0) return enter({real_path(use.path)}, use);
  if (S_ISREG(file.st_mode)) enter({real_path(use.path), node_key(file)}, use);
}

void protect_input(const std::string& path, FileKind kind) {
  caller().ledger.enter({split_part(path).file, "", kind});
}

void claim_output(const std::string& path, const std::string& owner, FileKind kind) {
  // OutputFile adds to these, and replaces nothing.
  if (path != "/dev/stdout" && path != "/dev/stderr") caller().ledger.enter({path, owner, kind});
}

void enter_standard_files() {
  protect_input(real_path("/proc/self/exe"));
  if (struct stat file = {}; fstat(STDOUT_FILENO, &file) == 0 && S_ISREG(file.st_mode))
    caller().ledger.enter({node_key(file)}, {"/dev/stdout", "standard output"});
}

FilePart split_part(const std::string& name) {
  // Either side may hold colons of its own, so the longest name that a file has is taken.
  for (std::size_t end = name.size(); end != name.npos && end > 0; end = name.rfind(':', end - 1))
    if (struct stat file = {}; stat(name.substr(0, end).c_str(), &file) == 0 && !S_ISDIR(file.st_mode))
      return {name.substr(0, end), name.substr(std::min(end + 1, name.size()))};
  return {name, ""};
}

std::string real_path(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr int most_links = 40;
  std::error_code failure;
  fs::path place = fs::absolute(path, failure);
  // weakly_canonical stops at a link that leads to no file yet.
  for (int links = 0; links < most_links && fs::is_symlink(place, failure); ++links)
    place = place.parent_path() / fs::read_symlink(place, failure);
  const fs::path resolved = fs::weakly_canonical(place, failure);
  return failure ? place : resolved;
}

}  // namespace gcac
