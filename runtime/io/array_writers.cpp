#include <cmath>

#include "runtime/io/formats.hpp"
#include "runtime/io/npy.hpp"
#include "runtime/support/error.hpp"

namespace gcac::io {
namespace {

// The elements as they are in memory, between a header and a trailer.
class RawWriter : public ArrayWriter {
 public:
  RawWriter(const std::string& path, std::string_view header, std::string trailer)
      : file_(path), trailer_(std::move(trailer)) {
    file_.write(header);
  }

  void write(std::span<const std::byte> elements) override { file_.write(elements); }

  void commit() override {
    file_.write(trailer_);
    file_.commit();
  }

 private:
  OutputFile file_;
  std::string trailer_;
};

class TableWriter : public ArrayWriter {
 public:
  TableWriter(const std::string& path, const Layout& layout, char separator)
      : file_(path),
        element_(layout.element),
        columns_(layout.shape.size() > 1 ? layout.shape.back() : 1),
        separator_(separator) {}

  void write(std::span<const std::byte> elements) override {
    with_type(element_, [&]<class Number>(Number) {
      for (std::size_t i = 0; i < elements.size() / sizeof(Number); ++i)
        add(load<Number>(elements.data(), i));
    });
  }

  void commit() override {
    file_.write(text_);
    file_.commit();
  }

 private:
  template <class Number>
  void add(Number value) {
    if constexpr (std::is_integral_v<Number>)
      text_ += std::to_string(value);
    else
      text_ += std::isnan(value) ? "nan" : formatted("{}", value);
    if (++column_ == columns_) column_ = 0;
    text_ += column_ == 0 ? '\n' : separator_;
    if (text_.size() < 1 << 16) return;
    file_.write(text_);
    text_.clear();
  }

  OutputFile file_;
  Element element_;
  std::int64_t columns_;
  char separator_;
  std::int64_t column_ = 0;
  std::string text_;
};

constexpr const char* vtk_header = R"(<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
  <ImageData WholeExtent="{0}" Origin="0 0 0" Spacing="1 1 1">
    <Piece Extent="{0}">
      <PointData Scalars="{1}">
        <DataArray type="{2}{3}" Name="{1}" NumberOfComponents="{4}" format="appended" offset="0"/>
      </PointData>
    </Piece>
  </ImageData>
  <AppendedData encoding="raw">
    _)";

}  // namespace

bool can_create_array(std::string_view path) {
  const std::string extension = extension_of(path);
  return extension == ".npy" || extension == ".csv" || extension == ".tsv";
}

std::unique_ptr<ArrayWriter> create_array(const std::string& path, const Layout& layout) {
  if (!can_create_array(path)) throw call_error("cannot save an array as {}; use .npy, .csv or .tsv", path);
  if (extension_of(path) == ".npy") return std::make_unique<RawWriter>(path, npy_header(layout), "");
  return std::make_unique<TableWriter>(path, layout, extension_of(path) == ".csv" ? ',' : '\t');
}

std::unique_ptr<ArrayWriter> create_vtk(const std::string& path, const Layout& layout, int rank,
                                        std::string_view title) {
  const auto last = [&](int axis) { return axis < rank ? layout.shape[rank - 1 - axis] - 1 : 0; };
  const Layout cell = {layout.element, {layout.shape.begin() + rank, layout.shape.end()}};
  const char kind = kind_of(layout.element);
  std::string header = formatted(vtk_header, formatted("0 {} 0 {} 0 {}", last(0), last(1), last(2)), title,
                                 kind == 'f'   ? "Float"
                                 : kind == 'i' ? "Int"
                                               : "UInt",
                                 8 * bytes_of(layout.element), cell.count());
  const std::uint64_t bytes = layout.count() * bytes_of(layout.element);
  header.append(reinterpret_cast<const char*>(&bytes), sizeof bytes);
  return std::make_unique<RawWriter>(path, header, "\n  </AppendedData>\n</VTKFile>\n");
}

}  // namespace gcac::io
