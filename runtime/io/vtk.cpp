#include "runtime/io/vtk.hpp"

#include <cereal/external/base64.hpp>
#include <deque>

#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace gcac::io {
namespace {

constexpr const char* vtk_header = R"(<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
  <ImageData WholeExtent="{0}" Origin="0 0 0" Spacing="1 1 1">
    <Piece Extent="{0}">
      <PointData Scalars="{1}">
)";

// Raw data after the XML would be smaller, but Ubuntu 24.04's ParaView and others cannot read that.
constexpr const char* vtk_array =
    R"(        <DataArray type="{}{}" Name="{}" NumberOfComponents="{}" format="binary">)";

class VtkWriter : public ArrayWriter {
 public:
  VtkWriter(const std::string& path, const std::vector<NamedLayout>& arrays, int rank)
      : file_(path), waiting_(arrays.begin(), arrays.end()), rank_(rank) {
    const auto last = [&](int axis) { return axis < rank ? arrays[0].layout.shape[rank - 1 - axis] - 1 : 0; };
    file_.write(
        formatted(vtk_header, formatted("0 {} 0 {} 0 {}", last(0), last(1), last(2)), arrays[0].name));
  }

  void write(std::span<const std::byte> elements) override {
    if (left_ == 0 && !waiting_.empty()) begin_array();
    std::vector<float> widened(is_f16_ ? elements.size() / sizeof(prelude::f16) : 0);
    for (std::size_t n = 0; n < widened.size(); ++n) widened[n] = load<prelude::f16>(elements.data(), n);
    if (is_f16_) elements = std::as_bytes(std::span(widened));
    ensure(elements.size() <= left_, "a write stays within one array");
    left_ -= elements.size();
    encode(elements);
    if (left_ == 0) file_.write("</DataArray>\n");
  }

  void commit() override {
    file_.write("      </PointData>\n    </Piece>\n  </ImageData>\n</VTKFile>\n");
    file_.commit();
  }

 private:
  void begin_array() {
    auto& [name, layout] = waiting_.front();
    is_f16_ = layout.element == Element::F16;
    if (is_f16_) layout.element = Element::F32;
    ensure(name.find_first_of("<&\"") == name.npos, "a name needs no escape in XML");
    const Layout cell = {layout.element, {layout.shape.begin() + rank_, layout.shape.end()}};
    const char kind = kind_of(layout.element);
    file_.write(formatted(vtk_array,
                          kind == 'f'   ? "Float"
                          : kind == 'i' ? "Int"
                                        : "UInt",
                          8 * bytes_of(layout.element), name, cell.count()));
    left_ = layout.count() * bytes_of(layout.element);
    waiting_.pop_front();
    encode(std::as_bytes(std::span(&left_, 1)));
  }

  // An array and its size are one stream of base64, which takes three bytes at a time.
  void encode(std::span<const std::byte> bytes) {
    unwritten_.insert(unwritten_.end(), bytes.begin(), bytes.end());
    const std::size_t count = unwritten_.size() - (left_ > 0 ? unwritten_.size() % 3 : 0);
    file_.write(cereal::base64::encode(reinterpret_cast<const unsigned char*>(unwritten_.data()), count));
    unwritten_.erase(unwritten_.begin(), unwritten_.begin() + std::ptrdiff_t(count));
  }

  OutputFile file_;
  std::deque<NamedLayout> waiting_;
  int rank_;
  bool is_f16_ = false;     // VTK has no such type.
  std::uint64_t left_ = 0;  // Bytes of the array that has begun.
  std::vector<std::byte> unwritten_;
};

}  // namespace

std::unique_ptr<ArrayWriter> create_vtk(const std::string& path, const std::vector<NamedLayout>& arrays,
                                        int rank) {
  return std::make_unique<VtkWriter>(path, arrays, rank);
}

}  // namespace gcac::io
