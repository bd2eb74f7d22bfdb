#pragma once

// The files that this process reads and writes for its user. No output may be another of them, under any name
// or link: that is a wrong call, whichever is entered first. Devices and pipes are not counted.

#include <cstdint>
#include <string>

namespace gcac {

// A checkpoint alone may take the place of the one that its run resumed from.
enum class FileKind : std::uint8_t { Plain, Checkpoint };

void protect_input(const std::string& path, FileKind kind = FileKind::Plain);
// `owner` is what writes it, for messages: "--stats". One owner may claim a file again.
void claim_output(const std::string& path, const std::string& owner, FileKind kind = FileKind::Plain);
// Enters this program, and the file that standard output goes to.
void enter_standard_files();

// Where a file of this name is or would be, with all links followed.
std::string real_path(const std::string& path);

}  // namespace gcac
