#include "runtime/io/vtk.hpp"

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
{2}      </PointData>
    </Piece>
  </ImageData>
  <AppendedData encoding="raw">
    _)";

constexpr const char* vtk_array =
    R"(        <DataArray type="{}{}" Name="{}" NumberOfComponents="{}" format="appended" offset="{}"/>
)";

class VtkWriter : public ArrayWriter {
 public:
  VtkWriter(const std::string& path, const std::vector<NamedLayout>& arrays, int rank) : file_(path) {
    std::string tags;
    std::uint64_t offset = 0;
    for (const auto& [name, layout] : arrays) {
      ensure(name.find_first_of("<&\"") == name.npos, "a name needs no escape in XML");
      const Layout cell = {layout.element, {layout.shape.begin() + rank, layout.shape.end()}};
      const char kind = kind_of(layout.element);
      tags += formatted(vtk_array,
                        kind == 'f'   ? "Float"
                        : kind == 'i' ? "Int"
                                      : "UInt",
                        8 * bytes_of(layout.element), name, cell.count(), offset);
      sizes_.push_back(layout.count() * bytes_of(layout.element));
      offset += sizeof(std::uint64_t) + sizes_.back();
    }
    const auto last = [&](int axis) { return axis < rank ? arrays[0].layout.shape[rank - 1 - axis] - 1 : 0; };
    file_.write(
        formatted(vtk_header, formatted("0 {} 0 {} 0 {}", last(0), last(1), last(2)), arrays[0].name, tags));
  }

  void write(std::span<const std::byte> elements) override {
    // Each array follows its size.
    if (left_ == 0 && !sizes_.empty()) {
      left_ = sizes_.front();
      sizes_.pop_front();
      file_.write(std::as_bytes(std::span(&left_, 1)));
    }
    ensure(elements.size() <= left_, "a write stays within one array");
    left_ -= elements.size();
    file_.write(elements);
  }

  void commit() override {
    file_.write("\n  </AppendedData>\n</VTKFile>\n");
    file_.commit();
  }

 private:
  OutputFile file_;
  std::deque<std::uint64_t> sizes_;  // In bytes, of the arrays that have not begun.
  std::uint64_t left_ = 0;
};

}  // namespace

std::unique_ptr<ArrayWriter> create_vtk(const std::string& path, const std::vector<NamedLayout>& arrays,
                                        int rank) {
  return std::make_unique<VtkWriter>(path, arrays, rank);
}

}  // namespace gcac::io
