#include "runtime/io/npz.hpp"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <cerrno>

#include "runtime/io/npy.hpp"
#include "runtime/support/error.hpp"

namespace gcac::io {
namespace {

// minizip counts bytes in an int.
constexpr std::size_t most_at_once = 1 << 30;

// minizip's own functions for a FILE, on one that is already open and stays so.
zlib_filefunc64_def functions_on(std::FILE* stream) {
  zlib_filefunc64_def functions;
  fill_fopen64_filefunc(&functions);
  functions.opaque = stream;
  functions.zopen64_file = [](void* opened, const void*, int) { return opened; };
  functions.zclose_file = [](void*, void*) { return 0; };
  return functions;
}

}  // namespace

NpzWriter::NpzWriter(const std::string& path)
    : file_(path), zip_(nullptr, [](void* zip) { return zipClose(zip, nullptr); }) {
  zlib_filefunc64_def functions = functions_on(file_.stream());
  zip_.reset(zipOpen2_64(path.c_str(), APPEND_STATUS_CREATE, nullptr, &functions));
  if (!zip_) throw std::bad_alloc();
}

void NpzWriter::check(int result) const {
  if (result != ZIP_OK) throw machine_error("cannot write {}: {}", file_.path(), std::strerror(errno));
}

void NpzWriter::begin_entry(const std::string& name, std::string_view header) {
  // No clock, so that equal states give equal files; no compression, which would take longer than the disk.
  const zip_fileinfo info = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  constexpr int stored = 0;
  constexpr int zip64 = 1;
  check(zipOpenNewFileInZip64(zip_.get(), (name + ".npy").c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                              stored, 0, zip64));
  write(std::as_bytes(std::span(header)));
}

void NpzWriter::begin(const std::string& name, const Layout& layout) {
  begin_entry(name, npy_header(layout));
}

void NpzWriter::write(std::span<const std::byte> elements) {
  for (std::size_t at = 0; at < elements.size(); at += most_at_once)
    check(zipWriteInFileInZip(zip_.get(), &elements[at], std::min(most_at_once, elements.size() - at)));
}

void NpzWriter::add_text(const std::string& name, std::string_view text) {
  begin_entry(name, npy_header('S', int(text.size()), {}));
  write(std::as_bytes(std::span(text)));
}

void NpzWriter::commit() {
  check(zipClose(zip_.release(), nullptr));
  file_.commit();
}

class NpzReader::Entry : public ArrayReader {
 public:
  Entry(NpzReader& archive, const std::string& entry)
      : ArrayReader(formatted("{} ({})", archive.name_, entry)), zip_(archive.zip_.get()) {
    unz_file_info64 info;
    check(unzGetCurrentFileInfo64(zip_, &info, nullptr, 0, nullptr, 0, nullptr, 0) == UNZ_OK);
    std::string start(std::min<std::uint64_t>(info.uncompressed_size, max_npy_header), '\0');
    restart(start);
    const NpyHeader header = parse_npy_header(start, name());
    check(header.data_start + header.data_bytes == info.uncompressed_size);
    start.resize(header.data_start);
    restart(start);
    unread_ = header.data_bytes;
    if (header.kind == 'S') {
      layout_ = {Element::U8, {header.data_bytes}};
      return;
    }
    layout_ = {element_of(header.kind, header.item_bytes), header.shape};
    if (header.fortran_order || header.big_endian || bytes_of(layout_.element) != header.item_bytes)
      throw input_error(name(), "the array must be little-endian and in C order, and not of half floats");
  }

 private:
  void check(bool sound) const {
    if (!sound) throw input_error(name(), "the file is damaged");
  }

  void restart(std::string& start) {
    check(unzOpenCurrentFile(zip_) == UNZ_OK);
    check(unzReadCurrentFile(zip_, start.data(), start.size()) == int(start.size()));
  }

  void decode(std::span<std::byte> elements) override {
    check(unzReadCurrentFile(zip_, elements.data(), elements.size()) == int(elements.size()));
    unread_ -= std::ssize(elements);
    if (unread_ == 0 && unzCloseCurrentFile(zip_) != UNZ_OK)
      throw input_error(name(), "the file is damaged: its checksum is wrong");
  }

  void* zip_;
  std::int64_t unread_ = 0;
};

NpzReader::NpzReader(InputBytes bytes, std::string name)
    : bytes_(std::move(bytes)), name_(std::move(name)), zip_(nullptr, unzClose) {
  zlib_filefunc64_def functions = {.opaque = this};
  functions.zopen64_file = [](void* self, const void*, int) { return self; };
  functions.zclose_file = [](void*, void*) { return 0; };
  functions.zerror_file = [](void*, void*) { return 0; };
  functions.ztell64_file = [](void* self, void*) -> ZPOS64_T {
    return static_cast<NpzReader*>(self)->position_;
  };
  functions.zseek64_file = [](void* opaque, void*, ZPOS64_T offset, int origin) {
    auto& self = *static_cast<NpzReader*>(opaque);
    const std::uint64_t size = self.bytes_.view().size();
    offset += origin == ZLIB_FILEFUNC_SEEK_END ? size : origin == ZLIB_FILEFUNC_SEEK_CUR ? self.position_ : 0;
    if (offset > size) return -1L;
    self.position_ = offset;
    return 0L;
  };
  functions.zread_file = [](void* opaque, void*, void* destination, uLong size) -> uLong {
    auto& self = *static_cast<NpzReader*>(opaque);
    const std::size_t count = self.bytes_.view().copy(static_cast<char*>(destination), size, self.position_);
    self.position_ += count;
    self.bytes_.release_before(self.bytes_.view().data() + self.position_);
    return count;
  };
  zip_.reset(unzOpen2_64(name_.c_str(), &functions));
  if (!zip_)
    throw input_error(
        name_, "{}",
        bytes_.view().starts_with("PK") ? "the file is damaged or cut short" : "this is not an .npz file");
}

bool NpzReader::has(const std::string& entry) {
  constexpr int case_sensitive = 1;
  return unzLocateFile(zip_.get(), (entry + ".npy").c_str(), case_sensitive) == UNZ_OK;
}

std::unique_ptr<ArrayReader> NpzReader::open(const std::string& entry) {
  if (!has(entry)) throw input_error(name_, "the file is damaged: it lacks '{}'", entry);
  return std::make_unique<Entry>(*this, entry);
}

std::string NpzReader::text(const std::string& entry) {
  const std::unique_ptr<ArrayReader> reader = open(entry);
  if (reader->layout().count() > 1 << 20) throw input_error(reader->name(), "the file is damaged");
  const std::vector<std::uint8_t> letters = reader->read_all<std::uint8_t>();
  return {letters.begin(), letters.end()};
}

}  // namespace gcac::io
