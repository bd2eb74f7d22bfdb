#include "runtime/io/netcdf_file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/support/error.hpp"

namespace gcac::io::nc {
namespace {

constexpr std::pair<Type, Element> types[] = {
    {Byte, Element::I8},    {Short, Element::I16}, {Int, Element::I32},    {Float, Element::F32},
    {Double, Element::F64}, {Ubyte, Element::U8},  {Ushort, Element::U16}, {Uint, Element::U32},
    {Int64, Element::I64},  {Uint64, Element::U64}};

std::string descriptor_name(std::FILE* stream) { return formatted("/proc/self/fd/{}", fileno(stream)); }

int item_bytes(int type) { return bytes_of(element_of_type(type).value_or(Element::U8)); }
std::int64_t padded(std::size_t bytes) { return std::int64_t(bytes + 3) / 4 * 4; }

// Cuts a run of elements into boxes, and calls `visit` with each one's corner, its lengths, and the number of
// elements before it. The first axis has no end.
void for_each_box(const Shape& shape, std::int64_t first, std::int64_t count, const auto& visit) {
  // A scalar is given an axis, which the library ignores.
  const std::size_t rank = std::max<std::size_t>(shape.size(), 1);
  std::vector<std::size_t> corner(rank), lengths(rank);
  for (std::int64_t done = 0; done < count;) {
    std::int64_t rest = first + done, size = 1;
    bool grows = true;
    for (std::size_t axis = rank; axis-- > 0;) {
      const std::int64_t length = axis > 0 ? shape[axis] : INT64_MAX, start = rest % length;
      const std::int64_t taken = grows ? std::min(length - start, (count - done) / size) : 1;
      corner[axis] = start;
      lengths[axis] = taken;
      grows = grows && taken == length;
      size *= taken;
      rest /= length;
    }
    visit(corner.data(), lengths.data(), done);
    done += size;
  }
}

}  // namespace

std::optional<Element> element_of_type(int type) {
  for (const auto& [known, element] : types)
    if (known == type) return element;
  return std::nullopt;
}

Type type_of(Element element) {
  for (const auto& [type, known] : types)
    if (known == element) return type;
  return Byte;
}

File::File(const std::string& path) : path_(path), is_new_(false) {
  struct stat file = {};
  if (stat(path.c_str(), &file) == 0 && !S_ISREG(file.st_mode))
    throw input_error(path, "NetCDF is read only from a plain file");
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!stream) throw input_error(path, "cannot read the file: {}", std::strerror(errno));
  {
    const auto lock = library().lock();
    check(library().nc_open(descriptor_name(stream.get()).c_str(), 0, &id_));
  }
  if (const std::optional<Error> failure = failure_of([&] { refuse_if_cut_short(file.st_size); })) {
    attempt(&Library::nc_close);
    throw Error(*failure);
  }
}

File::File(OutputFile& output) : path_(output.path()), is_new_(true) {
  output.lend();
  const auto lock = library().lock();
  errno = 0;
  check(library().nc_create(descriptor_name(output.stream()).c_str(), netcdf4_mode, &id_));
}

File::~File() {
  if (id_ >= 0) attempt(&Library::nc_close);
}

void File::close() {
  const int status = attempt(&Library::nc_close);
  id_ = -1;
  check(status);
}

void File::check(int status) const {
  if (status == 0) return;
  // Of a full disk, the library says only "HDF error".
  const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  if (is_new_)
    throw machine_error("cannot write {}: {}", path_,
                        is_full ? std::strerror(errno) : library().nc_strerror(status));
  throw input_error(path_, "the file is damaged, or is no NetCDF that can be read ({})",
                    library().nc_strerror(status));
}

std::int64_t File::attribute_bytes(int variable, int count, int word) const {
  std::int64_t bytes = 4 + word;
  for (int n = 0; n < count; ++n) {
    char name[max_name + 1] = {};
    int type = 0;
    std::size_t length = 0;
    call(&Library::nc_inq_attname, variable, n, name);
    call(&Library::nc_inq_att, variable, name, &type, &length);
    bytes += 2 * word + 4 + padded(std::strlen(name)) + padded(length * item_bytes(type));
  }
  return bytes;
}

// In the classic formats, the library reads zeros past the end. The sizes are those of their specification.
void File::refuse_if_cut_short(std::int64_t file_bytes) const {
  int format = 0, dimensions = 0, attributes = 0;
  call(&Library::nc_inq_format, &format);
  if (format != classic_format && format != offset64_format && format != data64_format) return;
  call(&Library::nc_inq, &dimensions, nullptr, &attributes, nullptr);
  const int word = format == data64_format ? 8 : 4, offset = format == classic_format ? 4 : 8;
  auto needed = double(12 + 3 * word + attribute_bytes(global, attributes, word));
  for (int n = 0; n < dimensions; ++n) {
    char name[max_name + 1] = {};
    call(&Library::nc_inq_dim, n, name, nullptr);
    needed += double(2 * word + padded(std::strlen(name)));
  }
  for (const Variable& variable : variables()) {
    call(&Library::nc_inq_var, variable.id, nullptr, nullptr, nullptr, nullptr, &attributes);
    needed += double((3 + std::ssize(variable.shape)) * word + 4 + offset + padded(variable.name.size()) +
                     attribute_bytes(variable.id, attributes, word));
    double bytes = item_bytes(variable.type);
    for (const std::int64_t length : variable.shape) bytes *= double(length);
    needed += bytes;
  }
  if (needed > double(file_bytes))
    throw input_error(path_, "the file is cut short: its variables need {:.0f} bytes, and it has {}", needed,
                      file_bytes);
}

std::vector<Variable> File::variables() const {
  int count = 0, unlimited = -1;
  call(&Library::nc_inq, nullptr, &count, nullptr, &unlimited);
  std::vector<Variable> all;
  for (int id = 0; id < count; ++id) {
    char name[max_name + 1] = {};
    int type = 0, rank = 0;
    call(&Library::nc_inq_var, id, name, &type, &rank, nullptr, nullptr);
    std::vector<int> dimensions(rank);
    call(&Library::nc_inq_var, id, nullptr, nullptr, nullptr, dimensions.data(), nullptr);
    Variable& variable = all.emplace_back(Variable{id, name, type});
    variable.is_unlimited = rank > 0 && dimensions[0] == unlimited;
    for (const int dimension : dimensions) {
      std::size_t length = 0;
      call(&Library::nc_inq_dim, dimension, name, &length);
      variable.dimensions.emplace_back(name);
      variable.shape.push_back(std::int64_t(std::min<std::size_t>(length, INT64_MAX)));
    }
  }
  return all;
}

int File::attribute_type(int variable, const char* attribute) const {
  int type = 0;
  return attempt(&Library::nc_inq_att, variable, attribute, &type, nullptr) == 0 ? type : 0;
}

template <class Number>
std::vector<Number> File::values(int variable, const char* attribute,
                                 int (*Library::*get)(int, int, const char*, Number*)) const {
  std::size_t length = 0;
  call(&Library::nc_inq_att, variable, attribute, nullptr, &length);
  std::vector<Number> all(length);
  if (length > 0) call(get, variable, attribute, all.data());
  return all;
}

std::string File::text(int variable, const char* attribute) const {
  std::string result;
  const int type = attribute_type(variable, attribute);
  if (type == Char) {
    const std::vector<char> letters = values(variable, attribute, &Library::nc_get_att_text);
    result.assign(letters.begin(), std::ranges::find(letters, '\0'));
  } else if (type == String) {
    std::vector<char*> strings = values(variable, attribute, &Library::nc_get_att_string);
    if (!strings.empty() && strings[0] != nullptr) result = strings[0];
    library().nc_free_string(strings.size(), strings.data());
  }
  return result;
}

std::vector<double> File::numbers(int variable, const char* attribute) const {
  if (!element_of_type(attribute_type(variable, attribute))) return {};
  return values(variable, attribute, &Library::nc_get_att_double);
}

std::vector<long long> File::integers(int variable, const char* attribute) const {
  if (!element_of_type(attribute_type(variable, attribute))) return {};
  return values(variable, attribute, &Library::nc_get_att_longlong);
}

void File::read(const Variable& variable, std::int64_t first, std::span<std::byte> elements) const {
  const int size = item_bytes(variable.type);
  for_each_box(variable.shape, first, std::ssize(elements) / size,
               [&](Lengths corner, Lengths lengths, std::int64_t at) {
                 call(&Library::nc_get_vara, variable.id, corner, lengths, &elements[at * size]);
               });
}

void File::write(const Variable& variable, std::int64_t first, std::span<const std::byte> elements) const {
  const int size = item_bytes(variable.type);
  for_each_box(variable.shape, first, std::ssize(elements) / size,
               [&](Lengths corner, Lengths lengths, std::int64_t at) {
                 call(&Library::nc_put_vara, variable.id, corner, lengths, &elements[at * size]);
               });
}

}  // namespace gcac::io::nc
