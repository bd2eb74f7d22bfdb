#include "runtime/support/files.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>
#include <tuple>
#include <utility>

#include "runtime/support/error.hpp"

namespace gcac {
namespace {

// Only root may give a file away, but its group can often stay.
void inherit_mode(int descriptor, const struct stat& old, int permissions) {
  if (fchown(descriptor, old.st_uid, old.st_gid) != 0) std::ignore = fchown(descriptor, -1, old.st_gid);
  fchmod(descriptor, (old.st_mode & 0777) | (permissions & 0111 & old.st_mode >> 2));
}

}  // namespace

std::string read_file(const std::string& path, std::size_t limit) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw input_error(path, "cannot read the file: {}", std::strerror(errno));
  const auto refuse_beyond_limit = [&](std::uintmax_t size) {
    if (size > limit) throw input_error(path, "the file is larger than the limit of {}", byte_count(limit));
  };
  std::error_code unsized;
  const std::uintmax_t size = std::filesystem::file_size(path, unsized);
  if (!unsized) refuse_beyond_limit(size);
  std::string bytes;
  char chunk[1 << 16];
  while (const std::size_t count = std::fread(chunk, 1, sizeof chunk, file.get())) {
    bytes.append(chunk, count);
    refuse_beyond_limit(bytes.size());
  }
  if (std::ferror(file.get())) throw input_error(path, "cannot read the file: {}", std::strerror(errno));
  return bytes;
}

std::string read_input(const std::string& path, std::size_t limit) {
  protect_input(path);
  return read_file(path, limit);
}

std::string_view as_utf8(std::string_view bytes, std::string& converted, const std::string& path) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return bytes.substr(3);
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return bytes;
  converted.resize(bytes.size() * 2);
  char *in = const_cast<char*>(bytes.data()), *out = converted.data();
  std::size_t in_left = bytes.size(), out_left = converted.size();
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
  if (iconv(converter.get(), &in, &in_left, &out, &out_left) == std::size_t(-1))
    throw input_error(path, "this is damaged UTF-16; save the file as UTF-8");
  converted.resize(converted.size() - out_left);
  return converted;
}

std::string decode_text(std::string bytes, const std::string& path) {
  std::string converted;
  const std::string_view text = as_utf8(bytes, converted, path);
  // The text only shrinks, so it is rewritten where it lies.
  std::string& home = converted.empty() ? bytes : converted;
  std::size_t length = 0;
  for (std::size_t i = 0; i < text.size(); ++i)
    if (!text.substr(i).starts_with("\r\n")) home[length++] = text[i] == '\r' ? '\n' : text[i];
  home.resize(length);
  return std::move(home);
}

std::string read_text(const std::string& path, std::size_t limit) {
  return decode_text(read_input(path, limit), path);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = char(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::string extension_of(std::string_view path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

OutputFile::OutputFile(std::string path, int permissions) : path_(std::move(path)) {
  struct stat old = {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  int descriptor = -1;
  if (path_ == "/dev/stdout" || path_ == "/dev/stderr") {
    // Where these lead to a file, to replace it would lose what else is printed.
    descriptor = dup(path_ == "/dev/stdout" ? STDOUT_FILENO : STDERR_FILENO);
  } else if (exists && !S_ISREG(old.st_mode)) {
    descriptor = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    static std::atomic<int> serial = 0;
    // Through a symbolic link, the file that it names is replaced.
    destination_ = real_path(path_);
    temporary_ = formatted("{}.{}-{}.part", destination_, getpid(), serial++);
    descriptor = open(temporary_.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                      exists ? 0600 : permissions);
    if (exists && descriptor >= 0) inherit_mode(descriptor, old, permissions);
  }
  if (descriptor < 0) fail();
  stream_ = fdopen(descriptor, "wb");
}

OutputFile::~OutputFile() {
  if (stream_) std::fclose(stream_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::fail() const { throw machine_error("cannot write {}: {}", path_, std::strerror(errno)); }

void OutputFile::write(std::string_view bytes) { write(std::as_bytes(std::span(bytes))); }

void OutputFile::write(std::span<const std::byte> bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail();
}

const std::string& OutputFile::lend() {
  require_plain_file(path_);
  struct stat file = {};
  if (fstat(fileno(stream_), &file) != 0) fail();
  // It has the mode of the file that it replaces, which may forbid writing.
  if (!mode_) mode_ = file.st_mode & 0777;
  fchmod(fileno(stream_), *mode_ | 0600);
  return temporary_;
}

void OutputFile::commit() {
  if (mode_) fchmod(fileno(stream_), *mode_);
  if (std::fflush(stream_) != 0 || std::ferror(stream_)) fail();
  // The data must be on the disk before the name is, or a power cut could lose both versions.
  if (!temporary_.empty() && fsync(fileno(stream_)) != 0) fail();
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) fail();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), destination_.c_str()) != 0) fail();
  temporary_.clear();
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

void reserve_output(const std::string& path, const std::string& owner, FileKind kind) {
  if (path.empty()) throw call_error("the name of an output file is empty");
  claim_output(path, owner, kind);
  // To open and close a pipe would end its reader's input.
  std::error_code ignored;
  if (!std::filesystem::is_fifo(path, ignored)) const OutputFile probe(path);
}

void require_plain_file(const std::string& path) {
  if (struct stat file = {}; stat(path.c_str(), &file) == 0 && !S_ISREG(file.st_mode))
    throw call_error("{} is a pipe or a device, and its format needs a plain file", path);
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool is_readable_file(const std::string& path) { return is_file(path) && access(path.c_str(), R_OK) == 0; }

std::string unused_name(const std::string& path, std::string_view remark) {
  namespace fs = std::filesystem;
  for (int serial = 1;; ++serial) {
    const std::string suffix = formatted("{}{}{}", remark, serial > 1 ? formatted("-{}", serial) : "",
                                         fs::path(path).extension().string());
    const fs::path name = fs::path(path).replace_extension(suffix);
    if (std::error_code ignored; !fs::exists(fs::symlink_status(name, ignored))) return name;
  }
}

}  // namespace gcac
