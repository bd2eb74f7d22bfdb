#include "runtime/io/array.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/io/formats.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/limits.hpp"

namespace gcac::io {
namespace {

struct Format {
  std::string_view extension;
  std::unique_ptr<ArrayReader> (*reader)(InputBytes, const std::string&, const Purpose&);
  bool has_parts = false;
};

constexpr Format formats[] = {
    {".npy", npy_reader},          {".npz", npz_reader, true},   {".csv", table_reader, true},
    {".tsv", table_reader, true},  {".txt", table_reader, true}, {".nc", netcdf_reader, true},
    {".nc4", netcdf_reader, true}, {".asc", esri_reader},        {".png", png_reader},
    {".pbm", netpbm_reader},       {".pgm", netpbm_reader},      {".ppm", netpbm_reader}};

const Format& format_of(const std::string& name) {
  std::vector<std::string_view> known;
  for (const Format& format : formats) {
    if (format.extension == extension_of(name)) return format;
    known.push_back(format.extension);
  }
  throw input_error(name, "the extension names no array format; these are read: {}", joined(known, " "));
}

// Another reader's array, without its axes of length 1.
class SeriesReader : public ArrayReader {
 public:
  explicit SeriesReader(std::unique_ptr<ArrayReader> array)
      : ArrayReader(array->name()), array_(std::move(array)) {
    const Layout& whole = array_->layout();
    const std::int64_t length = whole.count();
    if (length == 0 || (length > 1 && std::ranges::count(whole.shape, length) == 0))
      throw input_error(name(), "its shape is {}, but a series is one row or one column of values",
                        shape_text(whole.shape));
    if (length > limits::array_elements)
      throw input_error(name(), "it has {} values, and the limit for a series is {}", length,
                        limits::array_elements);
    layout_ = {whole.element, {length}};
    white_ = array_->white();
    left_out_ = array_->left_out();
  }

 private:
  void decode(std::span<std::byte> elements) override { array_->read_as(layout_.element, elements); }

  std::unique_ptr<ArrayReader> array_;
};

std::unique_ptr<ArrayReader> reader_of(InputBytes bytes, const std::string& name, const Purpose& purpose) {
  const Format& format = format_of(name);
  if (!purpose.part.empty() && !format.has_parts)
    throw input_error(name, "a {} file holds one array, so it has no part {}", format.extension,
                      in_quotes(purpose.part));
  std::unique_ptr<ArrayReader> reader = format.reader(std::move(bytes), name, purpose);
  if (purpose.is_series) return std::make_unique<SeriesReader>(std::move(reader));
  return reader;
}

template <class To, class From>
bool fits(From value, std::int64_t lowest, std::int64_t highest) {
  if constexpr (!std::is_integral_v<To>)
    return !std::isinf(+To(value)) || std::isinf(double(value));
  else if constexpr (!std::is_integral_v<From>)
    return value >= -0x1p63 && value < 0x1p63 && value == std::floor(+value) &&
           fits<To>(std::int64_t(value), lowest, highest);
  else
    return std::in_range<To>(value) && std::cmp_greater_equal(value, lowest) &&
           std::cmp_less_equal(value, highest);
}

[[noreturn]] void refuse_value(const ArrayReader& reader, std::int64_t position, const std::string& value,
                               const Limits& limits) {
  throw input_error(reader.name(), "the value {} at {} does not fit {}", value,
                    index_text(reader.layout().shape, position),
                    limits.holder.empty() ? "the type that is needed" : limits.holder);
}

}  // namespace

std::string shape_text(const Shape& shape) {
  std::vector<std::string> lengths;
  for (const std::int64_t length : shape) lengths.push_back(std::to_string(length));
  return formatted("({}{})", joined(lengths, ", "), shape.size() == 1 ? "," : "");
}

std::string index_text(const Shape& shape, std::int64_t position) {
  std::vector<std::string> index(shape.size());
  for (std::size_t axis = index.size(); axis-- > 0; position /= shape[axis])
    index[axis] = std::to_string(position % shape[axis]);
  return formatted("[{}]", joined(index, ", "));
}

std::int64_t Layout::count() const {
  std::int64_t product = 1;
  for (const std::int64_t length : shape) product *= length;
  return product;
}

template <class From, class To>
void ArrayReader::convert(std::span<std::byte> destination, const Limits& limits) {
  const std::size_t count = destination.size() / sizeof(To);
  decoded_.resize(count * sizeof(From));
  decode(decoded_);
  const std::byte* const source = decoded_.data();
  const std::int64_t lowest = limits.lowest;
  const std::int64_t highest = limits.highest;
  for (std::size_t i = 0; i < count; ++i) {
    const From value = load<From>(source, i);
    if (!fits<To>(value, lowest, highest))
      refuse_value(*this, position_ + i, formatted("{}", +value), limits);
    store(destination.data(), i, To(value));
  }
  position_ += count;
}

void ArrayReader::read_as(Element element, std::span<std::byte> destination, const Limits& limits) {
  ensure(position_ + std::ssize(destination) / bytes_of(element) <= layout_.count(),
         "a read stays within the array");
  constexpr std::size_t piece = 4 << 20;
  for (std::size_t at = 0; at < destination.size(); at += piece)
    with_type(layout_.element, [&]<class From>(From) {
      with_type(element, [&]<class To>(To) {
        convert<From, To>(destination.subspan(at, std::min(piece, destination.size() - at)), limits);
      });
    });
}

void RowReader::decode(std::span<std::byte> elements) {
  while (!elements.empty()) {
    if (unread_.empty()) {
      row_.resize(layout_.shape.back() * bytes_of(layout_.element));
      decode_row(row_);
      ++y_;
      unread_ = row_;
    }
    const std::size_t size = std::min(unread_.size(), elements.size());
    std::memcpy(elements.data(), unread_.data(), size);
    elements = elements.subspan(size);
    unread_ = unread_.subspan(size);
  }
}

std::uint32_t RowReader::grey(std::uint32_t red, std::uint32_t green, std::uint32_t blue,
                              std::int64_t x) const {
  if (wants_levels_ && (red != green || green != blue))
    throw input_error(name(),
                      "pixel ({}, {}) has a colour, which stands for no integer; save the image in grey, or "
                      "as a PNG with a palette",
                      x, y_);
  return (299 * red + 587 * green + 114 * blue + 500) / 1000;
}

bool is_array_file(std::string_view path) {
  return std::ranges::count(formats, extension_of(path), &Format::extension) > 0;
}

std::unique_ptr<ArrayReader> open_array(const std::string& path, const Purpose& purpose) {
  protect_input(path);
  const auto [file, part] = split_part(path);
  Purpose with_part = purpose;
  with_part.part = part;
  std::unique_ptr<ArrayReader> reader = reader_of(InputBytes::of_file(file), file, with_part);
  if (!reader->left_out().empty()) note(formatted("{}: skipped {}", file, reader->left_out()));
  return reader;
}

std::unique_ptr<ArrayReader> parse_array(std::string bytes, const std::string& name, const Purpose& purpose) {
  return reader_of(InputBytes(std::move(bytes)), name, purpose);
}

}  // namespace gcac::io
