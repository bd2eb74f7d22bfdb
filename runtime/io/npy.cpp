#include "runtime/io/npy.hpp"

#include <algorithm>

#include "runtime/io/formats.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::io {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t max_axes = 64;

// The header is a Python dictionary with three keys.
class Dictionary {
 public:
  Dictionary(std::string_view text, const std::string& name) : text_(text), name_(name) {
    std::erase_if(text_, [](char letter) { return letter == ' ' || letter == '\n' || letter == '\t'; });
    std::ranges::replace(text_, '"', '\'');
  }

  std::string_view from(std::string_view key) const {
    const std::size_t at = text_.find(formatted("'{}':", key));
    if (at == text_.npos) refuse(key);
    return std::string_view(text_).substr(at + key.size() + 3);
  }

  std::string_view enclosed(std::string_view key, char opening, char closing) const {
    const std::string_view rest = from(key);
    const std::size_t end = rest.find(closing, 1);
    if (!rest.starts_with(opening) || end == rest.npos) refuse(key);
    return rest.substr(1, end - 1);
  }

  [[noreturn]] void refuse(std::string_view key) const {
    throw input_error(name_, "the .npy header is damaged: it has no valid '{}'", key);
  }

 private:
  std::string text_;
  const std::string& name_;
};

void parse_type(const Dictionary& dictionary, const std::string& name, NpyHeader& header) {
  if (dictionary.from("descr").starts_with('['))
    throw input_error(name, "this is a structured array; save one of its fields");
  std::string_view type = dictionary.enclosed("descr", '\'', '\'');
  header.big_endian = type.starts_with('>');
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  header.kind = type.empty() ? '?' : type[0];
  const std::int64_t size = parse_integer(type.substr(!type.empty())).value_or(0);
  header.item_bytes = int(size);
  const bool is_number = size == 2 || size == 4 || size == 8 || (size == 1 && header.kind != 'f');
  if (header.kind == 'S'   ? size >= 1 && size <= 1 << 20
      : header.kind == 'b' ? size == 1
                           : is_number && std::string_view("uif").find(header.kind) != type.npos)
    return;
  throw input_error(name,
                    "the element type {} is not read; use booleans, integers or floats of up to 64 bits",
                    in_quotes(type.substr(0, 16)));
}

void parse_shape(const Dictionary& dictionary, const std::string& name, NpyHeader& header) {
  // Axes of length 0 do not count, so that no product of the others can overflow either.
  double bytes = header.item_bytes;
  for (std::string_view rest = dictionary.enclosed("shape", '(', ')'); !rest.empty();) {
    std::string_view word = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    if (word.ends_with('L')) word.remove_suffix(1);  // Python 2 wrote these.
    const std::int64_t length = parse_integer(word).value_or(-1);
    if (length < 0 || header.shape.size() == max_axes) dictionary.refuse("shape");
    header.shape.push_back(length);
    bytes *= double(std::max<std::int64_t>(length, 1));
  }
  if (bytes > 0x1p56)
    throw input_error(name, "the shape {} is too large to be true", shape_text(header.shape));
  header.data_bytes = Layout{Element::U8, header.shape}.count() * header.item_bytes;
}

class NpyReader : public ArrayReader {
 public:
  NpyReader(InputBytes bytes, const std::string& file)
      : ArrayReader(file), bytes_(std::move(bytes)), header_(parse_npy_header(bytes_.view(), file)) {
    if (header_.kind == 'S') throw input_error(file, "this array holds text, not numbers");
    const std::int64_t present = bytes_.view().size() - header_.data_start;
    if (present < header_.data_bytes)
      throw input_error(file, "the file is cut short: shape {} needs {} data bytes, and it has {}",
                        shape_text(header_.shape), header_.data_bytes, present);
    layout_ = {element_of(header_.kind, header_.item_bytes), header_.shape};
  }

 private:
  const char* data() const { return bytes_.view().data() + header_.data_start; }

  void decode(std::span<std::byte> elements) override {
    const std::int64_t count = std::ssize(elements) / bytes_of(layout_.element);
    const int size = header_.item_bytes;
    if (header_.fortran_order && header_.shape.size() > 1) {
      with_type(element_of('u', size), [&]<class Item>(Item) { transpose<Item>(elements.data(), count); });
    } else {
      std::memcpy(elements.data(), data() + next_ * size, count * size);
      bytes_.release_before(data() + next_ * size);
    }
    next_ += count;
    if (header_.big_endian)
      for (std::int64_t i = 0; i < count; ++i) std::ranges::reverse(elements.subspan(i * size, size));
    if (header_.kind == 'b')
      for (std::byte& element : elements) element = std::byte(element != std::byte(0));
  }

  // Where a run of the last axis starts in a file whose first axis is fastest.
  std::int64_t fortran_start(std::int64_t row) const {
    std::int64_t start = 0;
    for (std::size_t axis = header_.shape.size() - 1; axis-- > 0; row /= header_.shape[axis])
      start = start * header_.shape[axis] + row % header_.shape[axis];
    return start;
  }

  // Takes a column of several rows at a time, since those lie together in the file.
  template <class Item>
  void transpose(std::byte* destination, std::int64_t count) const {
    const std::int64_t width = header_.shape.back();
    const std::int64_t stride = layout_.count() / width;
    for (std::int64_t done = 0; done < count;) {
      const std::int64_t first_column = (next_ + done) % width;
      const std::int64_t columns = std::min(width - first_column, count - done);
      std::vector<std::int64_t> starts(columns < width ? 1
                                                       : std::min<std::int64_t>((count - done) / width, 64));
      for (std::size_t row = 0; row < starts.size(); ++row)
        starts[row] = fortran_start((next_ + done) / width + row) + first_column * stride;
      for (std::int64_t column = 0; column < columns; ++column)
        for (std::size_t row = 0; row < starts.size(); ++row)
          store(destination, done + row * width + column, load<Item>(data(), starts[row] + column * stride));
      done += columns * std::ssize(starts);
    }
  }

  InputBytes bytes_;
  NpyHeader header_;
  std::int64_t next_ = 0;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view start, const std::string& name) {
  if (start.starts_with("PK"))
    throw input_error(name, "this is an .npz archive; save one array with numpy.save");
  if (!start.starts_with(npy_magic) || start.size() < 12) throw input_error(name, "this is not a .npy file");
  const int version = std::uint8_t(start[6]);
  if (version < 1 || version > 3)
    throw input_error(name, "this is version {} of .npy; versions 1 to 3 are read", version);
  const std::size_t text_start = version == 1 ? 10 : 12;
  const std::size_t length =
      version == 1 ? load<std::uint16_t>(&start[8], 0) : load<std::uint32_t>(&start[8], 0);
  NpyHeader header;
  header.data_start = text_start + length;
  if (header.data_start > std::min(start.size(), max_npy_header))
    throw input_error(name, "the .npy header is cut short, or longer than {} bytes", max_npy_header);
  const Dictionary dictionary(start.substr(text_start, length), name);
  parse_type(dictionary, name, header);
  parse_shape(dictionary, name, header);
  header.fortran_order = dictionary.from("fortran_order").starts_with("True");
  if (!header.fortran_order && !dictionary.from("fortran_order").starts_with("False"))
    dictionary.refuse("fortran_order");
  return header;
}

std::string npy_header(char kind, int item_bytes, const Shape& shape) {
  std::string text =
      formatted("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                item_bytes == 1 || kind == 'S' ? '|' : '<', kind, item_bytes, shape_text(shape));
  text.append(63 - (10 + text.size()) % 64, ' ').push_back('\n');
  return std::string(npy_magic) + '\1' + '\0' + char(text.size() & 255) + char(text.size() >> 8) + text;
}

std::unique_ptr<ArrayReader> npy_reader(InputBytes bytes, const std::string& name,
                                        const Purpose& /*purpose*/) {
  return std::make_unique<NpyReader>(std::move(bytes), name);
}

}  // namespace gcac::io
