#include "runtime/patterns/archives.hpp"

#include <zlib.h>

#include <filesystem>

#include "runtime/io/parts.hpp"
#include "runtime/io/zip_archive.hpp"
#include "runtime/patterns/formats.hpp"
#include "runtime/support/files.hpp"

namespace gcac::patterns {
namespace {

constexpr std::size_t max_unpacked_bytes = 2'000'000'000;

void refuse_beyond(std::size_t limit, std::size_t size, const std::string& name) {
  if (size > limit)
    throw input_error(name, "unpacked, this is larger than the limit of {}", byte_count(limit));
}

std::string unpacked(const io::ZipEntry& entry, const std::string& name, std::size_t limit) {
  refuse_beyond(limit, entry.size, name);
  std::string bytes(entry.size, '\0');
  io::ZipStream(entry, name).read(std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string file_name_of(std::string_view member) { return std::filesystem::path(member).filename(); }

}  // namespace

std::string gunzip(std::string packed, const std::string& name) {
  refuse_beyond(max_unpacked_bytes, packed.size(), name);
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()), .avail_in = uInt(packed.size())};
  ensure(inflateInit2(&stream, MAX_WBITS + 16) == Z_OK, "zlib starts");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> release(&stream, inflateEnd);
  std::string bytes;
  for (int status = Z_OK; status != Z_STREAM_END || stream.avail_in > 0;) {
    if (status == Z_STREAM_END) inflateReset(&stream);  // A gzip file may be several, joined.
    char chunk[1 << 16];
    stream.next_out = reinterpret_cast<Bytef*>(chunk);
    stream.avail_out = sizeof chunk;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw input_error(name, "the gzip data is damaged or cut short");
    bytes.append(chunk, sizeof chunk - stream.avail_out);
    refuse_beyond(max_unpacked_bytes, bytes.size(), name);
  }
  return bytes;
}

Pattern read_zip(std::string archive, const std::string& name, const std::string& member) {
  const Text bytes = std::make_shared<const std::string>(std::move(archive));
  const auto entries = io::zip_directory(*bytes, name);
  io::Parts members = {"pattern", "patterns"};
  // macOS adds a "._NAME" for each file.
  for (const auto& [title, entry] : entries)
    if ((has_pattern_extension(title) && !file_name_of(title).starts_with("._")) || title == member)
      members.names.emplace_back(title);
  io::Purpose wanted;
  wanted.part = member;
  const std::string& chosen = members.names[members.choose(name, wanted)];
  const std::string place = formatted("{}:{}", name, chosen);
  Pattern pattern = parse_unzipped(unpacked(entries.at(chosen), place, max_unpacked_bytes), place);

  pattern.own_rule_file = [bytes, entries, name, embedded = pattern.own_rule_file](std::string_view rule) {
    std::optional<RuleFile> found = embedded ? embedded(rule) : std::nullopt;
    for (const auto& [title, entry] : entries) {
      if (found || file_name_of(title) != formatted("{}.rule", rule)) continue;
      const std::string path = formatted("{}:{}", name, title);
      found = {path, decode_text(unpacked(entry, path, max_rule_file_bytes), path)};
    }
    return found;
  };
  return pattern;
}

}  // namespace gcac::patterns
