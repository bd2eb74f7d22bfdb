#include "runtime/io/npz.hpp"

#include <minizip/zip.h>

#include <algorithm>
#include <cerrno>

#include "runtime/io/formats.hpp"
#include "runtime/io/npy.hpp"
#include "runtime/io/parts.hpp"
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

NpyHeader header_of(const ZipEntry& entry, const std::string& title) {
  std::string start(std::min<std::uint64_t>(entry.size, max_npy_header), '\0');
  ZipStream(entry, title).read(std::as_writable_bytes(std::span(start)));
  NpyHeader header = parse_npy_header(start, title);
  if (header.data_start + header.data_bytes != entry.size) throw input_error(title, "the file is damaged");
  return header;
}

// Whether its bytes are its elements, as a reader must yield them.
bool is_plain(const NpyHeader& header) { return !header.fortran_order && !header.big_endian; }

class EntryReader : public ArrayReader {
 public:
  EntryReader(InputBytes archive, const ZipEntry& entry, const NpyHeader& header, const std::string& title)
      : ArrayReader(title), archive_(std::move(archive)), stream_(entry, title) {
    std::vector<std::byte> skipped(header.data_start);
    stream_.read(skipped);
    layout_ = header.kind == 'S' ? Layout{Element::U8, {header.data_bytes}}
                                 : Layout{element_of(header.kind, header.item_bytes), header.shape};
  }

 private:
  void decode(std::span<std::byte> elements) override {
    stream_.read(elements);
    archive_.release_before(stream_.position());
  }

  InputBytes archive_;
  ZipStream stream_;
};

// The reader of .npy knows the forms that are not plain, but needs all the bytes at once.
std::unique_ptr<ArrayReader> whole_entry(const ZipEntry& entry, const std::string& title) {
  if (entry.size > most_at_once)
    throw input_error(title,
                      "an entry that is not little-endian and in C order has a limit of {}; save "
                      "numpy.ascontiguousarray of it",
                      byte_count(most_at_once));
  std::string whole(entry.size, '\0');
  ZipStream(entry, title).read(std::as_writable_bytes(std::span(whole)));
  return npy_reader(InputBytes(std::move(whole)), title, {});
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

NpzReader::NpzReader(InputBytes bytes, std::string name)
    : bytes_(std::move(bytes)), name_(std::move(name)), entries_(zip_directory(bytes_.view(), name_)) {}

std::unique_ptr<ArrayReader> NpzReader::open(const std::string& entry) const {
  if (!has(entry)) throw input_error(name_, "the file is damaged: it lacks '{}'", entry);
  const ZipEntry& found = entries_.at(entry + ".npy");
  const std::string title = formatted("{} ({})", name_, entry);
  const NpyHeader header = header_of(found, title);
  if (!is_plain(header)) return whole_entry(found, title);
  return std::make_unique<EntryReader>(bytes_, found, header, title);
}

std::string NpzReader::text(const std::string& entry) const {
  const std::unique_ptr<ArrayReader> reader = open(entry);
  if (reader->layout().count() > 1 << 20) throw input_error(reader->name(), "the file is damaged");
  const std::vector<std::uint8_t> letters = reader->read_all<std::uint8_t>();
  return {letters.begin(), letters.end()};
}

std::unique_ptr<ArrayReader> npz_reader(InputBytes bytes, const std::string& name, const Purpose& purpose) {
  const std::map<std::string_view, ZipEntry> entries = zip_directory(bytes.view(), name);
  Parts parts = {"entry", "entries"};
  for (const auto& [title, entry] : entries)
    if (title.ends_with(".npy")) parts.names.emplace_back(title.substr(0, title.size() - 4));
  const std::string& chosen = parts.names[parts.choose(name, purpose)];
  const std::string title = formatted("{}:{}", name, chosen);
  const ZipEntry& entry = entries.at(chosen + ".npy");
  const NpyHeader header = header_of(entry, title);
  if (header.kind == 'S' || !is_plain(header)) return whole_entry(entry, title);
  return std::make_unique<EntryReader>(std::move(bytes), entry, header, title);
}

}  // namespace gcac::io
