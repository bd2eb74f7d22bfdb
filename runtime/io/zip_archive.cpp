// Offsets within records are those of PKWARE's APPNOTE.TXT, section 4.3.

#include "runtime/io/zip_archive.hpp"

#include <zlib.h>

#include <algorithm>

#include "runtime/io/formats.hpp"
#include "runtime/support/error.hpp"

namespace gcac::io {
namespace {

// Part of the archive. To look past its end is an error.
struct Region {
  std::string_view bytes;
  const std::string* name;

  void require(bool sound) const {
    if (!sound) throw input_error(*name, "the file is damaged or cut short");
  }

  Region from(std::uint64_t offset) const {
    require(offset <= bytes.size());
    return {bytes.substr(offset), name};
  }

  Region first(std::uint64_t length) const {
    require(length <= bytes.size());
    return {bytes.substr(0, length), name};
  }

  template <class Number>
  Number at(std::uint64_t offset) const {
    return load<Number>(from(offset).first(sizeof(Number)).bytes.data(), 0);
  }
};

std::uint64_t directory_start(Region archive) {
  const std::size_t tail = archive.bytes.size() - std::min<std::size_t>(archive.bytes.size(), 1 << 17);
  const std::size_t found = archive.bytes.substr(tail).rfind("PK\5\6");
  archive.require(found != std::string_view::npos);
  const std::size_t end_record = tail + found;
  if (end_record < 20 || !archive.from(end_record - 20).bytes.starts_with("PK\6\7"))
    return archive.at<std::uint32_t>(end_record + 16);
  return archive.from(archive.at<std::uint64_t>(end_record - 12)).at<std::uint64_t>(48);
}

Region zip64_field(Region extra) {
  while (extra.at<std::uint16_t>(0) != 1) extra = extra.from(4 + extra.at<std::uint16_t>(2));
  return extra.from(4);
}

ZipEntry entry_of(Region archive, Region record, Region extra) {
  // A number that does not fit 32 bits is all ones, and is the next in the zip64 field.
  int widened = 0;
  const auto number = [&](int offset) -> std::uint64_t {
    const auto narrow = record.at<std::uint32_t>(offset);
    return narrow != UINT32_MAX ? narrow : zip64_field(extra).at<std::uint64_t>(8 * widened++);
  };
  const std::uint64_t size = number(24);
  const std::uint64_t packed_size = number(20);
  const Region local = archive.from(number(42));
  const Region data = local.from(30 + local.at<std::uint16_t>(26) + local.at<std::uint16_t>(28));
  const auto method = record.at<std::uint16_t>(10);
  archive.require(method == 0 ? size == packed_size
                              : method == Z_DEFLATED && size / best_deflate_ratio <= packed_size);
  return {data.first(packed_size).bytes, method == Z_DEFLATED, size, record.at<std::uint32_t>(16)};
}

}  // namespace

std::map<std::string_view, ZipEntry> zip_directory(std::string_view archive, const std::string& name) {
  if (!archive.starts_with("PK")) throw input_error(name, "this is not an .npz file");
  const Region whole = {archive, &name};
  std::map<std::string_view, ZipEntry> entries;
  for (Region record = whole.from(directory_start(whole)); record.bytes.starts_with("PK\1\2");) {
    const Region title = record.from(46).first(record.at<std::uint16_t>(28));
    const Region extra = record.from(46 + title.bytes.size()).first(record.at<std::uint16_t>(30));
    entries[title.bytes] = entry_of(whole, record, extra);
    record = record.from(46 + title.bytes.size() + extra.bytes.size() + record.at<std::uint16_t>(32));
  }
  whole.require(!entries.empty());
  return entries;
}

ZipStream::ZipStream(const ZipEntry& entry, std::string name) : rest_(entry), name_(std::move(name)) {
  if (!entry.deflated) return;
  inflater_.reset(new z_stream(), [](z_stream* stream) {
    inflateEnd(stream);
    delete stream;
  });
  if (inflateInit2(inflater_.get(), -MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

void ZipStream::inflate_into(std::span<std::byte> bytes) {
  z_stream& stream = *inflater_;
  const std::size_t offered = std::min<std::size_t>(rest_.packed.size(), UINT32_MAX);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(rest_.packed.data()));
  stream.avail_in = offered;
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = bytes.size();
  inflate(&stream, Z_SYNC_FLUSH);
  if (stream.avail_out != 0) throw input_error(name_, "the file is damaged");
  rest_.packed.remove_prefix(offered - stream.avail_in);
}

void ZipStream::read(std::span<std::byte> bytes) {
  ensure(bytes.size() <= std::min<std::uint64_t>(rest_.size, UINT32_MAX), "a read stays within the entry");
  if (bytes.empty()) return;
  if (rest_.deflated)
    inflate_into(bytes);
  else
    rest_.packed.remove_prefix(rest_.packed.copy(reinterpret_cast<char*>(bytes.data()), bytes.size()));
  checksum_ = crc32_z(checksum_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  rest_.size -= bytes.size();
  if (rest_.size == 0 && checksum_ != rest_.checksum)
    throw input_error(name_, "the file is damaged: its checksum is wrong");
}

}  // namespace gcac::io
