#pragma once

// The files that one caller reads and writes. No output may be another of them, under any name
// or link: that is a wrong call, whichever is entered first. Devices and pipes are not counted.

#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace gcac {

// A checkpoint alone may take the place of the one that its run resumed from.
enum class FileKind : std::uint8_t { Plain, Checkpoint };

class Ledger {
 public:
  struct Use {
    std::string path;   // As the user wrote it.
    std::string owner;  // Empty for an input.
    FileKind kind = FileKind::Plain;
  };

  void enter(const Use& use);
  // `keys` begin with the one that lasts: a file's number may go to another once the file is replaced.
  void enter(const std::vector<std::string>& keys, const Use& use);

 private:
  std::mutex mutex_;
  std::unordered_multimap<std::string, Use> uses_;
};

// These enter a file in the ledger of this thread's caller. An input may be given as FILE:PART.
void protect_input(const std::string& path, FileKind kind = FileKind::Plain);
// `owner` is what writes it, for messages: "--stats". One owner may claim a file again.
void claim_output(const std::string& path, const std::string& owner, FileKind kind = FileKind::Plain);
// Enters this program, and the file that standard output goes to.
void enter_standard_files();

// FILE:PART names a column, a variable or an entry. A file that exists under the whole name has no part.
struct FilePart {
  std::string file, part;
};
FilePart split_part(const std::string& name);

// Where a file of this name is or would be, with all links followed.
std::string real_path(const std::string& path);

}  // namespace gcac
