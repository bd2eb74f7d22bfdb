#include <cmath>
#include <numeric>

#include "runtime/io/npz.hpp"
#include "runtime/io/vtk.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

using namespace gcac;
using namespace gcac::io;
using namespace gcac::testing;
using namespace std::string_literals;

namespace {

using Numbers = std::vector<double>;

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                bool fortran = false, int version = 1) {
  const std::string text = formatted("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type,
                                     fortran ? "True" : "False", shape);
  return "\x93NUMPY"s + char(version) + '\0' + char(text.size()) + std::string(version == 1 ? 1 : 3, '\0') +
         text + data;
}

Numbers numbers_in(const std::string& bytes, const std::string& name) {
  return parse_array(bytes, name)->read_all<double>();
}

std::string refusal_of(const std::string& bytes, const std::string& name) {
  return error_of([&] { numbers_in(bytes, name); });
}

}  // namespace

TEST_CASE(".npy is read in every element type and byte order") {
  const auto [type, data, want] = GENERATE(table<std::string, std::string, Numbers>({
      {"|b1", "\0\7"s, {0, 1}},
      {"|u1", "\1\xFF", {1, 255}},
      {"|i1", "\1\xFF", {1, -1}},
      {"<u2", "\1\2\xFF\xFF", {513, 65535}},
      {">i2", "\1\2\xFF\xFE", {258, -2}},
      {">u4", "\0\0\1\0\xFF\0\0\0"s, {256, 0xFF000000}},
      {"<i4", "\0\0\1\0\xFE\xFF\xFF\xFF"s, {65536, -2}},
      {"<u8", "\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x80"s, {1, 0x1p63}},
      {">i8", "\0\0\0\0\0\0\0\1\x80\0\0\0\0\0\0\0"s, {1, -0x1p63}},
      {"<f2", "\0\xC1\1\0"s, {-2.5, 0x1p-24}},
      {">f2", "\x3C\0\x7C\0"s, {1, INFINITY}},
      {">f4", "\x3F\x80\0\0\xC0\x20\0\0"s, {1, -2.5}},
      {"<f8", "\0\0\0\0\0\0\xF0\x3F\0\0\0\0\0\0\x04\xC0"s, {1, -2.5}},
  }));
  const int version = GENERATE(1, 2, 3);
  CAPTURE(type, version);
  CHECK(numbers_in(npy(type, "(2,)", data, false, version), "a.npy") == want);
}

TEST_CASE("Fortran order is transposed, in pieces of any size") {
  constexpr int depth = 3, height = 30, width = 2;
  std::string data(depth * height * width, '\0');
  for (int n = 0; n < std::ssize(data); ++n)
    data[n / (height * width) + depth * (n / width % height + height * (n % width))] = char(n);
  std::vector<int> want(data.size());
  std::iota(want.begin(), want.end(), 0);
  const std::size_t piece = GENERATE(1, 3, 45, 180);
  const auto reader = parse_array(npy("|u1", "(3L, 30L, 2L)", data, true), "a.npy");
  std::vector<int> got(data.size());
  for (std::size_t at = 0; at < got.size(); at += piece) reader->read(std::span(got).subspan(at, piece));
  CHECK(got == want);
}

TEST_CASE("A bad .npy is refused with the cause") {
  const auto [bytes, cause] = GENERATE(table<std::string, std::string>({
      {"", "not a .npy"},
      {"PK\3\4", ".npz archive"},
      {npy("|u1", "(3, 5)", "12345678901"), "needs 15 data bytes, and it has 11"},
      {npy("|u1", "(4294967296, 4294967296)", ""), "too large"},
      {npy("|u1", "(-1,)", ""), "no valid 'shape'"},
      {npy("<c8", "(0,)", ""), "\"c8\" is not read"},
      {npy("|O", "(0,)", ""), "\"O\" is not read"},
      {npy("|S1", "(1,)", "a"), "holds text"},
      {npy("|u1", "(1,)", "a", false, 4), "version 4"},
      {npy("|u1", "(1,)", "a").substr(0, 30), "cut short"},
  }));
  CAPTURE(refusal_of(bytes, "a.npy"), cause);
  CHECK(contains(refusal_of(bytes, "a.npy"), cause));
}

TEST_CASE("A value that does not fit is refused with its place") {
  const auto refusal = [](const std::string& table, Element element, std::int64_t highest) {
    std::vector<std::byte> cells(4 * bytes_of(element));
    return error_of([&] { parse_array(table, "a.csv")->read_as(element, cells, {0, highest, "it"}); });
  };
  CHECK(refusal("0,1\n2,3.0", Element::U8, 3) == "no error");
  CHECK(refusal("0,1\n4,3", Element::U8, 3) == "a.csv: error: the value 4 at [1, 0] does not fit it");
  CHECK(contains(refusal("0,-1\n0,0", Element::U8, 255), "-1 at [0, 1]"));
  CHECK(contains(refusal("0,0\n0,0.5", Element::U8, 3), "0.5 at [1, 1]"));
  CHECK(contains(refusal("nan,0\n0,0", Element::I64, 3), "nan at [0, 0]"));
  CHECK(contains(refusal("inf,1e39\n0,0", Element::F32, 0), "1e+39 at [0, 1]"));
}

TEST_CASE("Arrays are written as .npy, as tables and as VTK, and appear only when whole") {
  const Scratch scratch;
  const Layout layout = {Element::F32, {2, 2}};
  const std::vector<float> values = {0.1F, -0.0F, NAN, 1e20F};
  const std::string raw(reinterpret_cast<const char*>(values.data()), 16);
  const auto saved = [&](const std::string& name, const std::unique_ptr<ArrayWriter>& writer) {
    writer->write(std::as_bytes(std::span(values).first(3)));
    writer->write(std::as_bytes(std::span(values).last(1)));
    CHECK(contains(error_of([&] { scratch.read(name); }), "No such file"));
    writer->commit();
    return scratch.read(name);
  };
  CHECK(saved("a.csv", create_array(scratch.path("a.csv"), layout)) == "0.1,-0\nnan,1e+20\n");
  CHECK(saved("a.tsv", create_array(scratch.path("a.tsv"), {Element::F32, {4}})) == "0.1\n-0\nnan\n1e+20\n");
  CHECK(saved("a.npy", create_array(scratch.path("a.npy"), layout)) ==
        formatted("\x93NUMPY\1{0}v{0}{1:<117}\n", '\0',
                  "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }") +
            raw);
  const std::string vtk = saved("a.vti", create_vtk(scratch.path("a.vti"), {{"flow", layout}}, 1));
  CHECK(contains(vtk, "WholeExtent=\"0 1 0 0 0 0\""));
  CHECK(contains(vtk, "type=\"Float32\" Name=\"flow\" NumberOfComponents=\"2\""));
  CHECK(contains(vtk, "format=\"binary\">EAAAAAAAAADNzMw9AAAAgAAAwH/seK1g</DataArray>"));
}

TEST_CASE("No damage to an .npz gives other values") {
  const Scratch scratch;
  const std::vector<std::int16_t> values = {1, -2, 300};
  NpzWriter writer(scratch.path("a.npz"));
  writer.add_text("title", "hello");
  writer.begin("a/b", {Element::I16, {3}});
  writer.write(std::as_bytes(std::span(values)));
  writer.commit();
  const auto refusal = [&](const std::string& bytes) {
    return error_of([&] {
      NpzReader reader(InputBytes(bytes), "a.npz");
      const std::string title = reader.text("title");
      const auto read = reader.open("a/b")->read_all<std::int16_t>();
      REQUIRE((title == "hello" && read == values));
    });
  };
  const std::string whole = scratch.read("a.npz");
  CHECK(refusal(whole) == "no error");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 4;
    refusal(damaged);
    refusal(whole.substr(0, at));
  }
  CHECK(contains(refusal(whole.substr(0, whole.size() / 2)), "cut short"));
  CHECK(contains(refusal(std::string(whole).replace(whole.find("hello"), 1, "j")), "checksum"));
}

// A checkpoint's field may be larger than any entry that is read whole.
TEST_CASE("An entry of f16 is read from an .npz beyond a GiB") {
  const Scratch scratch;
  constexpr std::int64_t rows = 513, columns = 1 << 20;
  std::vector<prelude::f16> row(columns);
  NpzWriter writer(scratch.path("a.npz"));
  writer.begin("u", {Element::F16, {rows, columns}});
  for (int y = 0; y < rows; ++y) {
    row.back() = prelude::f16(float(y));
    writer.write(std::as_bytes(std::span(row)));
  }
  writer.commit();

  const auto reader = NpzReader(InputBytes::of_file(scratch.path("a.npz")), "a.npz").open("u");
  for (int y = 0; y < rows; ++y) {
    reader->read_as(Element::F16, std::as_writable_bytes(std::span(row)));
    REQUIRE(float(row.back()) == float(y));
  }
}
