#pragma once

#include <cerrno>

#include "runtime/io/array.hpp"
#include "runtime/io/netcdf_library.hpp"
#include "runtime/support/files.hpp"

namespace gcac::io::nc {

// Nothing for a type that is no number.
std::optional<Element> element_of_type(int type);
Type type_of(Element element);

struct Variable {
  int id = 0;
  std::string name;
  int type = Byte;
  std::vector<std::string> dimensions;
  Shape shape;
  bool is_unlimited = false;  // Of its first dimension.
};

// An open NetCDF file. libnetcdf takes some names for URLs, so it is told only that of a descriptor.
class File {
 public:
  explicit File(const std::string& path);
  // A new one, in the format of NetCDF-4. It must be closed before `output` is committed.
  explicit File(OutputFile& output);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // Calls a function of the library on this file, and returns its status.
  template <class Function, class... Arguments>
  int attempt(Function Library::*function, Arguments... arguments) const {
    const auto lock = library().lock();
    errno = 0;
    return (library().*function)(id_, arguments...);
  }
  // A failure is an input error, or in a new file a machine error.
  template <class Function, class... Arguments>
  void call(Function Library::*function, Arguments... arguments) const {
    check(attempt(function, arguments...));
  }
  void close();

  // Those of the root group.
  std::vector<Variable> variables() const;
  // An attribute of a variable, or of `global`. One that is missing, or of the other kind, is empty.
  std::string text(int variable, const char* attribute) const;
  std::vector<double> numbers(int variable, const char* attribute) const;
  std::vector<long long> integers(int variable, const char* attribute) const;
  // 0 if it is missing.
  int attribute_type(int variable, const char* attribute) const;

  // Elements of the variable's own type, from the one that is numbered `first` in C order.
  void read(const Variable& variable, std::int64_t first, std::span<std::byte> elements) const;
  void write(const Variable& variable, std::int64_t first, std::span<const std::byte> elements) const;

 private:
  void check(int status) const;
  void refuse_if_cut_short(std::int64_t file_bytes) const;
  std::int64_t attribute_bytes(int variable, int count, int word) const;
  template <class Number>
  std::vector<Number> values(int variable, const char* attribute,
                             int (*Library::*get)(int, int, const char*, Number*)) const;

  std::string path_;
  bool is_new_;
  int id_ = -1;
};

}  // namespace gcac::io::nc
