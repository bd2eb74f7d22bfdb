#pragma once

// Arrays in files, read and written a block at a time. Elements always pass in C order (the last axis
// fastest) and in this machine's byte order, whatever the file's own.

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/io/element.hpp"
#include "runtime/io/table_options.hpp"

namespace gcac::io {

using Shape = std::vector<std::int64_t>;

// As Python prints it: "(3, 5)" or "(3,)".
std::string shape_text(const Shape& shape);
// Of an element that is numbered in C order: "[2, 4]".
std::string index_text(const Shape& shape, std::int64_t position);

struct Layout {
  Element element = Element::U8;
  Shape shape;

  std::int64_t count() const;
  bool operator==(const Layout&) const = default;
};

// The whole numbers that a destination can hold, and what messages call it.
struct Limits {
  std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  std::int64_t highest = std::numeric_limits<std::int64_t>::max();
  std::string holder;
};

// What a file is read for, where that bears on what it means.
struct Purpose {
  enum class Values : std::uint8_t { Any, Truths, Integers };

  Values values = Values::Any;
  std::function<bool(const Shape&)> takes;  // Whether a table of this shape would do. If null, any would.
  TableStyle table;
  // Where a file has several parts and none is asked for, the first of these that it has is taken.
  std::vector<std::string> names;
  // How many are wanted, or 0 for any number. With it, a NetCDF variable over time gives its last frame.
  std::size_t axes = 0;
  // A vector of any length up to limits::array_elements. The shape is then (length,).
  bool is_series = false;
  std::string part;  // Set by open_array, from FILE:PART.
};

class ArrayReader {
 public:
  virtual ~ArrayReader() = default;

  const std::string& name() const { return name_; }
  // The file has been seen to be long enough for it. A table or an image has the shape (rows, columns).
  const Layout& layout() const { return layout_; }
  // An image's elements are grey levels from 0 to this, or for integers a palette's indices. It is 0 for any
  // other file.
  std::int64_t white() const { return white_; }
  // What was taken for a heading or for labels, and so left out; else empty. open_array tells the user.
  const std::string& left_out() const { return left_out_; }

  // The next elements, as `element`s. A real destination rounds. A value that is out of range, or a
  // fraction where a whole number is needed, is an input error.
  void read_as(Element element, std::span<std::byte> destination, const Limits& limits = {});

  template <class Number>
  void read(std::span<Number> destination) {
    read_as(element_of<Number>(), std::as_writable_bytes(destination));
  }

  template <class Number>
  std::vector<Number> read_all() {
    std::vector<Number> values(layout_.count());
    read(std::span(values));
    return values;
  }

 protected:
  explicit ArrayReader(std::string name) : name_(std::move(name)) {}
  // The next elements, of the layout's own type.
  virtual void decode(std::span<std::byte> elements) = 0;

  Layout layout_;
  std::int64_t white_ = 0;
  std::string left_out_;

 private:
  template <class From, class To>
  void convert(std::span<std::byte> destination, const Limits& limits);

  std::string name_;
  std::int64_t position_ = 0;
  std::vector<std::byte> decoded_;
};

// By the extension: .npy or .npz; .csv, .tsv or .txt; .nc; .asc; .png; .pbm, .pgm or .ppm.
bool is_array_file(std::string_view path);
// `path` may be FILE:PART, for a column of a table, a variable of a NetCDF file or an entry of an .npz.
std::unique_ptr<ArrayReader> open_array(const std::string& path, const Purpose& purpose = {});
// The same from memory. `name` gives the extension, which cannot be that of NetCDF.
std::unique_ptr<ArrayReader> parse_array(std::string bytes, const std::string& name,
                                         const Purpose& purpose = {});

// The file appears, whole, at commit().
class ArrayWriter {
 public:
  virtual ~ArrayWriter() = default;
  virtual void write(std::span<const std::byte> elements) = 0;
  virtual void commit() = 0;
};

// By the extension: .npy, .csv or .tsv. A table has a row for each run of the last axis, but a vector is
// one column.
bool can_create_array(std::string_view path);
std::unique_ptr<ArrayWriter> create_array(const std::string& path, const Layout& layout);

}  // namespace gcac::io
