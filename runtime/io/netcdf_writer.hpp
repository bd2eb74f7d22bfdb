#pragma once

#include <map>

#include "runtime/io/array.hpp"

namespace gcac::io {

// What a NetCDF file of frames holds.
struct NetcdfSchema {
  using Texts = std::map<std::string, std::string>;

  struct Variable {
    std::string name;
    // How it is stored. Integers that turn out not to fit are stored in 64 bits after all.
    Element element = Element::I64;
    // Without the one of frames. Two of one name have one length.
    std::vector<std::string> dimensions;
    Shape shape;
    Texts attributes;
    std::vector<std::string> states;  // The names of 0, 1, 2, ...
    // Of one that does not change from frame to frame: its elements.
    std::optional<std::vector<std::byte>> constant;
  };

  Texts attributes;
  std::int64_t seed = 0;
  std::vector<Variable> variables;
};

// The file appears, whole, at commit(). Its frames lie along the dimension `generation`.
class NetcdfWriter {
 public:
  NetcdfWriter(std::string path, NetcdfSchema schema);
  ~NetcdfWriter();

  // Whether a file has this schema, seed, `identity` and constants, and its last frame is of this generation.
  static bool can_continue(const std::string& path, const NetcdfSchema& schema, std::int64_t generation);
  // Begins with the frames of the file that is to be replaced, which must be such a one.
  void keep_earlier_frames();

  void begin_frame(std::int64_t generation);
  // The next elements of a variable of the schema.
  void append(std::size_t variable, Element element, std::span<const std::byte> elements);
  // In place of its elements for a whole frame. It must be of reals or of 64-bit integers.
  void append_missing(std::size_t variable);
  void commit();

 private:
  class Draft;

  std::string path_;
  NetcdfSchema schema_;
  std::unique_ptr<Draft> draft_;
};

}  // namespace gcac::io
