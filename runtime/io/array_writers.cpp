#include <cmath>

#include "runtime/io/formats.hpp"
#include "runtime/io/npy.hpp"
#include "runtime/support/error.hpp"

namespace gcac::io {
namespace {

class NpyWriter : public ArrayWriter {
 public:
  NpyWriter(const std::string& path, const Layout& layout) : file_(path) { file_.write(npy_header(layout)); }

  void write(std::span<const std::byte> elements) override { file_.write(elements); }
  void commit() override { file_.commit(); }

 private:
  OutputFile file_;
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
        add(+load<Number>(elements.data(), i));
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

}  // namespace

bool can_create_array(std::string_view path) {
  const std::string extension = extension_of(path);
  return extension == ".npy" || extension == ".csv" || extension == ".tsv";
}

std::unique_ptr<ArrayWriter> create_array(const std::string& path, const Layout& layout) {
  if (!can_create_array(path)) throw call_error("cannot save an array as {}; use .npy, .csv or .tsv", path);
  if (extension_of(path) == ".npy") return std::make_unique<NpyWriter>(path, layout);
  return std::make_unique<TableWriter>(path, layout, extension_of(path) == ".csv" ? ',' : '\t');
}

}  // namespace gcac::io
