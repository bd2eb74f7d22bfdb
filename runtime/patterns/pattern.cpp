#include "runtime/patterns/pattern.hpp"

#include <zlib.h>

#include <algorithm>

#include "runtime/patterns/formats.hpp"
#include "runtime/support/files.hpp"

namespace gcac::patterns {
namespace {

constexpr std::size_t max_file_bytes = 64'000'000'000;
constexpr std::size_t max_gzip_bytes = 2'000'000'000;

std::string gunzip(std::string packed, const std::string& name) {
  const auto refuse_beyond_limit = [&](std::size_t size) {
    if (size > max_gzip_bytes)
      throw input_error(name, "a gzipped pattern may hold at most {}; unpack it first",
                        byte_count(max_gzip_bytes));
  };
  refuse_beyond_limit(packed.size());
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
    refuse_beyond_limit(bytes.size());
  }
  return bytes;
}

std::string extension_before_gzip(std::string_view path) {
  if (extension_of(path) == ".gz") path.remove_suffix(3);
  return extension_of(path);
}

using Reader = void (*)(const Text&, Pattern&);

// A line that marks a format decides, whatever stands above it. Without one, the look of the cells does.
Reader reader_for(std::string_view text, const std::string& name) {
  bool has_cells = false;
  bool only_pictures = true;
  for (Lines lines(text, name); lines.next();) {
    const std::string_view line = lines.line();
    if (is_rle_header(line)) return read_rle;
    if (begins_with(line, "[m2]")) return read_macrocell;
    if (begins_with(line, "#life 1.0")) return read_life;
    if (begins_with(line, "#mcell"))
      throw input_error(lines.place(), "MCell files are not supported; save the pattern from Golly as RLE");
    if (line.empty() || line[0] == '#') continue;
    has_cells = true;
    only_pictures = only_pictures && (line[0] == '!' || line.find_first_not_of(".O*") == line.npos);
  }
  if (!has_cells) throw input_error(name, "the file holds no pattern");
  const std::string extension = extension_before_gzip(name);
  if (extension == ".lif" || extension == ".life") return read_life;
  if (extension == ".mc") throw input_error(name, "a macrocell file must have the line [M2]");
  return extension == ".cells" || only_pictures ? read_plaintext : read_rle;
}

}  // namespace

void Box::include(const Box& other) {
  if (other.empty()) return;
  if (empty()) *this = other;
  for (const int axis : {0, 1}) {
    low[axis] = std::min(low[axis], other.low[axis]);
    high[axis] = std::max(high[axis], other.high[axis]);
  }
}

void measure(Pattern& pattern) {
  pattern.visit([&](const Run& run) {
    pattern.live.include({{run.x, run.y}, {run.x + run.length, run.y + 1}});
    pattern.highest_state = std::max(pattern.highest_state, run.state);
  });
}

void set_rule(Pattern& pattern, std::string_view rule, const Lines& lines) {
  pattern.rule = trimmed(rule);
  pattern.rule_place = lines.place();
}

void replace_rule(Pattern& pattern, std::string_view rule, const std::string& place) {
  if (rule.find(':') == rule.npos) {
    pattern.rule.replace(0, pattern.rule.find(':'), rule);
    return;
  }
  if (topology_of(rule, place).size != pattern.topology().size) pattern.origin.reset();
  pattern.rule = rule;
  pattern.rule_place = place;
}

bool is_pattern_file(std::string_view path) {
  constexpr std::string_view extensions[] = {".rle", ".cells", ".lif", ".life", ".mc", ".mcl"};
  return std::ranges::count(extensions, extension_before_gzip(path)) > 0;
}

Pattern parse_pattern(std::string bytes, const std::string& name) {
  if (bytes.starts_with("\x1F\x8B")) bytes = gunzip(std::move(bytes), name);
  const Text text = std::make_shared<const std::string>(decode_text(std::move(bytes), name));
  Pattern pattern{.name = name, .rule_place = name};
  pattern.is_of_unnamed_rule =
      std::string_view(*text).substr(0, 4096).find(unnamed_rule_remark) != text->npos;
  reader_for(*text, name)(text, pattern);
  pattern.frame.include(pattern.live);
  return pattern;
}

Pattern read_pattern(const std::string& path) {
  return parse_pattern(read_input(path, max_file_bytes), path);
}

}  // namespace gcac::patterns
