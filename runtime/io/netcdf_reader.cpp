// One variable of a NetCDF file, as the CF conventions say to read it.

#include <algorithm>
#include <cmath>

#include "runtime/io/formats.hpp"
#include "runtime/io/netcdf_file.hpp"
#include "runtime/io/parts.hpp"
#include "runtime/support/caller.hpp"

namespace gcac::io {
namespace {

constexpr double max_netcdf_elements = 0x1p40;

// What a stored number stands for.
struct Coding {
  Element stored;
  bool is_signed_in_file = kind_of(stored) == 'i';
  std::vector<double> marks;  // Of missing values.
  double least = -INFINITY, greatest = INFINITY;
  double scale = 1, offset = 0;
  bool unpacks_to_floats = false;

  Coding(const nc::File& file, const nc::Variable& variable) : stored(*nc::element_of_type(variable.type)) {
    const auto first_of = [&](const char* attribute, double otherwise) {
      const std::vector<double> values = file.numbers(variable.id, attribute);
      return values.empty() ? otherwise : values[0];
    };
    scale = first_of("scale_factor", 1);
    offset = first_of("add_offset", 0);
    unpacks_to_floats =
        file.attribute_type(variable.id, "scale_factor") == nc::Float && bytes_of(stored) <= 2;

    marks = file.numbers(variable.id, "missing_value");
    // Where nothing was written there is a default, which bytes may hold as data.
    int is_unfilled = 0;
    std::uint64_t fill = 0;
    file.call(&nc::Library::nc_inq_var_fill, variable.id, &is_unfilled, &fill);
    if (file.attribute_type(variable.id, "_FillValue") != 0)
      marks.push_back(first_of("_FillValue", NAN));
    else if (is_unfilled == 0 && bytes_of(stored) > 1)
      marks.push_back(
          with_type(stored, [&]<class Number>(Number) { return double(load<Number>(&fill, 0)); }));

    // The classic formats have only signed integers.
    if (kind_of(stored) == 'i' && lower_case(file.text(variable.id, "_Unsigned")) == "true")
      stored = element_of('u', bytes_of(stored));
    // A range of another type is often that of the unpacked values, against the convention.
    const auto bounds = [&](const char* attribute) {
      const bool is_sound = !is_packed() || file.attribute_type(variable.id, attribute) == variable.type;
      return is_sound ? file.numbers(variable.id, attribute) : std::vector<double>();
    };
    for (const double bound : bounds("valid_min")) least = as_stored(bound);
    for (const double bound : bounds("valid_max")) greatest = as_stored(bound);
    if (const std::vector<double> range = bounds("valid_range"); range.size() == 2)
      std::tie(least, greatest) = std::pair(as_stored(range[0]), as_stored(range[1]));
    for (double& mark : marks) mark = as_stored(mark);
  }

  double as_stored(double value) const {
    if (stored == Element::F32) return float(value);
    return kind_of(stored) == 'u' && value < 0 && is_signed_in_file
               ? value + std::ldexp(1, 8 * bytes_of(stored))
               : value;
  }
  bool is_packed() const { return scale != 1 || offset != 0; }
  bool is_missing(double value) const {
    return value < least || value > greatest || std::ranges::any_of(marks, [&](double mark) {
             return value == mark || (std::isnan(value) && std::isnan(mark));
           });
  }
  double unpacked(double value) const {
    return !is_packed() ? value : unpacks_to_floats ? float(value * scale + offset) : value * scale + offset;
  }
};

class NetcdfReader : public ArrayReader {
 public:
  NetcdfReader(std::unique_ptr<nc::File> file, nc::Variable variable, const std::string& path,
               const Purpose& purpose, bool takes_last_frame, bool turns_rows)
      : ArrayReader(formatted("{}:{}", path, variable.name)),
        file_(std::move(file)),
        variable_(std::move(variable)),
        coding_(*file_, variable_),
        filler_(purpose.table.filler()),
        turns_rows_(turns_rows) {
    // Compressed or unwritten values take no room, so the file's length bounds nothing.
    double count = 1;
    for (const std::int64_t length : variable_.shape) count *= double(std::max<std::int64_t>(length, 1));
    const double frames = takes_last_frame ? double(std::max<std::int64_t>(variable_.shape[0], 1)) : 1;
    if (count / frames > max_netcdf_elements || count > 0x1p62)
      throw input_error(name(), "the shape {} is past the limit of 2^40 values", shape_text(variable_.shape));
    if (takes_last_frame && variable_.shape[0] == 0) throw input_error(name(), "it has no frame");
    const bool is_whole = kind_of(coding_.stored) != 'f' && !coding_.is_packed() &&
                          (!filler_ || (*filler_ == std::floor(*filler_) && std::abs(*filler_) < 0x1p63));
    layout_ = {is_whole ? Element::I64 : Element::F64,
               {variable_.shape.begin() + takes_last_frame, variable_.shape.end()}};
    if (takes_last_frame) next_ = (variable_.shape[0] - 1) * layout_.count();
    // Room for a row of compressed chunks, or each would be unpacked many times. Only NetCDF-4 has any.
    file_->attempt(&nc::Library::nc_set_var_chunk_cache, variable_.id, 512 << 20, 4133, 0.75F);
  }

 private:
  void decode(std::span<std::byte> elements) override {
    const std::size_t rank = variable_.shape.size();
    for (std::int64_t done = 0, count = std::ssize(elements) / 8; done < count;) {
      std::int64_t first = next_, length = count - done;
      if (turns_rows_) {
        const std::int64_t width = variable_.shape[rank - 1], height = variable_.shape[rank - 2];
        first += (height - 1 - 2 * (next_ / width % height)) * width;
        length = std::min(length, width - next_ % width);
      }
      stored_.resize(length * bytes_of(coding_.stored));
      file_->read(variable_, first, stored_);
      with_type(coding_.stored, [&]<class Number>(Number) {
        for (std::int64_t n = 0; n < length; ++n)
          put(elements.data(), done + n, load<Number>(stored_.data(), n), first + n);
      });
      done += length;
      next_ += length;
    }
  }

  template <class Number>
  void put(std::byte* elements, std::int64_t at, Number value, std::int64_t position) const {
    const bool is_missing = coding_.is_missing(double(value));
    if (is_missing && !filler_)
      throw input_error(name(), "the value at {} is marked as missing{}",
                        index_text(variable_.shape, position), about_missing);
    if (layout_.element == Element::F64)
      return store(elements, at, is_missing ? *filler_ : coding_.unpacked(double(value)));
    if (!is_missing && std::is_same_v<Number, std::uint64_t> && std::int64_t(value) < 0)
      throw input_error(name(), "the value {} at {} does not fit 64 signed bits", +value,
                        index_text(variable_.shape, position));
    store(elements, at, is_missing ? std::int64_t(*filler_) : std::int64_t(value));
  }

  std::unique_ptr<nc::File> file_;
  nc::Variable variable_;
  Coding coding_;
  std::optional<double> filler_;
  bool turns_rows_;
  std::int64_t next_ = 0;
  std::vector<std::byte> stored_;
};

// What the variables of a file, and their dimensions, are for.
class Contents {
 public:
  explicit Contents(const nc::File& file) : file_(file), variables_(file.variables()) {
    std::erase_if(variables_,
                  [](const nc::Variable& variable) { return !nc::element_of_type(variable.type); });
  }

  nc::Variable choose(const std::string& path, const Purpose& purpose) const {
    Parts all = {"variable", "variables"}, likely = all;
    std::string helpers = " ";
    for (const nc::Variable& variable : variables_) {
      all.names.push_back(variable.name);
      helpers +=
          formatted("{} {} ", file_.text(variable.id, "bounds"), file_.text(variable.id, "coordinates"));
    }
    if (const std::optional<std::size_t> named = all.find(path, purpose)) return variables_[*named];
    const nc::Variable* last = nullptr;
    for (const nc::Variable& variable : variables_)
      if (variable.shape.size() - takes_last_frame(variable, purpose) >=
              std::max<std::size_t>(purpose.axes, 1) &&
          &variable != coordinate(variable.name) && helpers.find(" " + variable.name + " ") == helpers.npos)
        likely.names.push_back((last = &variable)->name);
    if (likely.names.size() != 1) throw(likely.names.empty() ? all : likely).no_choice(path, purpose);
    return *last;
  }

  // Another program's time may be wanted as an axis, if the array would else have too few.
  bool takes_last_frame(const nc::Variable& variable, const Purpose& purpose) const {
    if (purpose.axes == 0 || purpose.is_series || variable.shape.size() < 2) return false;
    const std::string first = lower_case(variable.dimensions[0]);
    return first == "generation" ||
           (variable.shape.size() > purpose.axes &&
            (variable.is_unlimited || first == "time" || first == "t" ||
             about(variable.dimensions[0], "axis") == "t" ||
             about(variable.dimensions[0], "units").find(" since ") != std::string::npos));
  }

  bool is_northward(const std::string& dimension) const {
    const std::string name = lower_case(dimension), units = about(dimension, "units"),
                      standard = about(dimension, "standard_name");
    return coordinate(dimension) != nullptr &&
           (name == "lat" || name == "latitude" || name == "northing" || about(dimension, "axis") == "y" ||
            (units.starts_with("degree") && (units.ends_with("north") || units.ends_with('n'))) ||
            standard.ends_with("latitude") || standard == "projection_y_coordinate");
  }

  bool rises(const std::string& dimension) const {
    const nc::Variable& variable = *coordinate(dimension);
    if (variable.shape[0] < 2) return false;
    const Coding coding(file_, variable);
    return with_type(coding.stored, [&]<class Number>(Number) {
      Number start[2] = {};
      file_.read(variable, 0, std::as_writable_bytes(std::span(start)));
      return coding.unpacked(double(start[1])) > coding.unpacked(double(start[0]));
    });
  }

 private:
  const nc::Variable* coordinate(const std::string& dimension) const {
    for (const nc::Variable& variable : variables_)
      if (variable.name == dimension && variable.dimensions == std::vector{dimension}) return &variable;
    return nullptr;
  }

  std::string about(const std::string& dimension, const char* attribute) const {
    const nc::Variable* const variable = coordinate(dimension);
    return variable != nullptr ? lower_case(file_.text(variable->id, attribute)) : "";
  }

  const nc::File& file_;
  std::vector<nc::Variable> variables_;
};

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): as in every reader
std::unique_ptr<ArrayReader> netcdf_reader(InputBytes /*bytes*/, const std::string& name,
                                           const Purpose& purpose) {
  auto file = std::make_unique<nc::File>(name);
  const Contents contents(*file);
  const nc::Variable variable = contents.choose(name, purpose);
  const std::size_t rank = variable.shape.size();
  const bool takes_last_frame = contents.takes_last_frame(variable, purpose);
  const bool is_map = rank - takes_last_frame >= 2 && !purpose.is_series;
  // Our y grows downward, so north comes first, as in an image of the map.
  const bool turns_rows = is_map && contents.is_northward(variable.dimensions[rank - 2]) &&
                          contents.rises(variable.dimensions[rank - 2]);
  if (turns_rows)
    note(formatted("{}:{}: {} rises, so the rows are reversed to put north at y = 0", name, variable.name,
                   variable.dimensions[rank - 2]));
  if (is_map && contents.is_northward(variable.dimensions[rank - 1]))
    note(formatted("{}:{}: its last axis is {}, so x runs along that", name, variable.name,
                   variable.dimensions[rank - 1]));
  if (takes_last_frame && variable.shape[0] > 1)
    note(formatted("{}:{}: took the last of {} frames", name, variable.name, variable.shape[0]));
  return std::make_unique<NetcdfReader>(std::move(file), variable, name, purpose, takes_last_frame,
                                        turns_rows);
}

}  // namespace gcac::io
