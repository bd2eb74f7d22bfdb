#include "runtime/io/netcdf_writer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/io/netcdf_file.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::io {
namespace {

using nc::Library;

constexpr const char* frames_name = "generation";
constexpr long long missing_integer = INT64_MIN;
constexpr std::int64_t elements_at_once = 1 << 20;

// At most a few megabytes, so that a reader can take a part; and several small frames at once.
std::vector<std::size_t> chunk_of(const Shape& frame) {
  std::vector<std::size_t> chunk(frame.size() + 1);
  std::int64_t size = 1;
  for (std::size_t axis = frame.size(); axis-- > 0;) {
    const std::int64_t length = divide_up(frame[axis], divide_up(frame[axis], elements_at_once / size));
    chunk[axis + 1] = length;
    size *= length;
  }
  chunk[0] = std::max<std::int64_t>(256 / size, 1);
  return chunk;
}

// Returns whether all of them fit. Reals keep their values.
bool convert_into(std::vector<std::byte>& result, Element to, Element from,
                  std::span<const std::byte> elements) {
  const std::size_t count = elements.size() / bytes_of(from);
  result.resize(count * bytes_of(to));
  bool all_fit = true;
  with_type(from, [&]<class From>(From) {
    with_type(to, [&]<class To>(To) {
      if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
        for (std::size_t n = 0; n < count; ++n) {
          all_fit &= std::in_range<To>(load<From>(elements.data(), n));
          store(result.data(), n, To(load<From>(elements.data(), n)));
        }
      } else if constexpr (std::is_floating_point_v<To> && !std::is_integral_v<From>) {
        for (std::size_t n = 0; n < count; ++n) store(result.data(), n, To(load<From>(elements.data(), n)));
      } else {
        ensure(false, "reals and integers are stored as such");
      }
    });
  });
  return all_fit;
}

bool is_as_planned(const nc::File& file, const nc::Variable& found, const NetcdfSchema::Variable& planned,
                   std::int64_t frames) {
  Shape shape = planned.shape;
  if (!planned.constant) shape.insert(shape.begin(), frames);
  const bool is_widened = !planned.constant && kind_of(planned.element) != 'f' && found.type == nc::Int64;
  if (found.name != planned.name || found.shape != shape ||
      (found.type != nc::type_of(planned.element) && !is_widened))
    return false;
  if (!planned.constant) return true;
  std::vector<std::byte> elements(planned.constant->size());
  file.read(found, 0, elements);
  return elements == *planned.constant;
}

}  // namespace

// One attempt at the file. Its variables are those of the schema, and then the generations.
class NetcdfWriter::Draft {
 public:
  Draft(const std::string& path, const NetcdfSchema& schema) : output_(path), file_(output_) {
    put_texts(nc::global, schema.attributes);
    put_integers(nc::global, "seed", nc::Int64, {schema.seed});
    for (const NetcdfSchema::Variable& variable : schema.variables) define(variable);
    // ParaView knows time by its axis. Units of time would make xarray turn it into dates.
    define({.name = frames_name, .attributes = {{"axis", "T"}}});
    file_.call(&Library::nc_enddef);
    for (std::size_t n = 0; n < schema.variables.size(); ++n)
      if (const auto& constant = schema.variables[n].constant) file_.write(variables_[n], 0, *constant);
  }

  // Returns false, and writes nothing, if they do not fit.
  bool append(std::size_t variable, Element element, std::span<const std::byte> elements) {
    const Element stored = *nc::element_of_type(variables_[variable].type);
    std::vector<std::byte> converted;
    if (element != stored && !convert_into(converted, stored, element, elements)) return false;
    file_.write(variables_[variable], written_[variable], element != stored ? converted : elements);
    written_[variable] += std::ssize(elements) / bytes_of(element);
    return true;
  }

  // `counts` has the elements of each variable, but for the constants.
  void copy(const nc::File& source, const std::vector<std::int64_t>& counts) {
    const std::vector<nc::Variable> sources = source.variables();
    for (std::size_t n = 0; n < variables_.size(); ++n) {
      const Element element = *nc::element_of_type(sources[n].type);
      std::vector<std::byte> block;
      while (written_[n] < counts[n]) {
        block.resize(std::min(counts[n] - written_[n], elements_at_once) * bytes_of(element));
        source.read(sources[n], written_[n], block);
        ensure(append(n, element, block), "a copy is no narrower");
      }
      if (source.attribute_type(sources[n].id, "missing_value") != 0) mark_gaps(n);
    }
  }
  void copy(const Draft& source) { copy(source.file_, source.written_); }

  void mark_gaps(std::size_t variable) const {
    put_integers(variables_[variable].id, "missing_value", nc::Int64, {missing_integer});
  }

  void commit() {
    file_.close();
    output_.commit();
  }

 private:
  void put_texts(int id, const NetcdfSchema::Texts& texts) const {
    for (const auto& [name, text] : texts)
      if (!text.empty()) file_.call(&Library::nc_put_att_text, id, name.c_str(), text.size(), text.data());
  }

  void put_integers(int id, const char* name, int type, const std::vector<long long>& values) const {
    file_.call(&Library::nc_put_att_longlong, id, name, type, values.size(), values.data());
  }

  // A length of 0 is unlimited.
  int dimension(const std::string& name, std::int64_t length) {
    const auto [entry, is_new] = dimensions_.try_emplace(name);
    if (is_new) file_.call(&Library::nc_def_dim, name.c_str(), length, &entry->second);
    return entry->second;
  }

  void define(const NetcdfSchema::Variable& planned) {
    nc::Variable variable = {.type = nc::type_of(planned.element), .shape = planned.shape};
    std::vector<int> axes;
    if (!planned.constant) {
      axes.push_back(dimension(frames_name, 0));
      variable.shape.insert(variable.shape.begin(), 0);
    }
    for (std::size_t n = 0; n < planned.shape.size(); ++n)
      axes.push_back(dimension(planned.dimensions[n], planned.shape[n]));
    file_.call(&Library::nc_def_var, planned.name.c_str(), variable.type, int(axes.size()), axes.data(),
               &variable.id);
    // Every element is written, and so no value stands for a missing one.
    file_.call(&Library::nc_def_var_fill, variable.id, 1, nullptr);
    if (!planned.constant && Layout{planned.element, planned.shape}.count() > 0) {
      file_.call(&Library::nc_def_var_chunking, variable.id, 0, chunk_of(planned.shape).data());
      // Large chunks then go straight to the disk.
      file_.call(&Library::nc_set_var_chunk_cache, variable.id, 1 << 14, 7, 1.0F);
    }
    put_texts(variable.id, planned.attributes);
    if (!planned.states.empty()) {
      std::vector<long long> numbers(planned.states.size());
      std::iota(numbers.begin(), numbers.end(), 0);
      put_integers(variable.id, "flag_values", variable.type, numbers);
      put_texts(variable.id, {{"flag_meanings", joined(planned.states, " ")}});
    }
    variables_.push_back(variable);
    written_.push_back(0);
  }

  OutputFile output_;
  nc::File file_;
  std::map<std::string, int> dimensions_;
  std::vector<nc::Variable> variables_;
  std::vector<std::int64_t> written_;  // Elements, by variable.
};

NetcdfWriter::NetcdfWriter(std::string path, NetcdfSchema schema)
    : path_(std::move(path)), schema_(std::move(schema)), draft_(std::make_unique<Draft>(path_, schema_)) {}

NetcdfWriter::~NetcdfWriter() = default;

bool NetcdfWriter::can_continue(const std::string& path, const NetcdfSchema& schema,
                                std::int64_t generation) {
  bool can = false;
  failure_of([&] {
    const nc::File file(path);
    const std::vector<nc::Variable> found = file.variables();
    if (found.size() != schema.variables.size() + 1 ||
        file.text(nc::global, "identity") != schema.attributes.at("identity") ||
        file.integers(nc::global, "seed") != std::vector<long long>{schema.seed})
      return;
    const nc::Variable& generations = found.back();
    if (generations.name != frames_name || generations.type != nc::Int64 || generations.shape.size() != 1 ||
        generations.shape[0] == 0)
      return;
    for (std::size_t n = 0; n < schema.variables.size(); ++n)
      if (!is_as_planned(file, found[n], schema.variables[n], generations.shape[0])) return;
    std::int64_t last = -1;
    file.read(generations, generations.shape[0] - 1, std::as_writable_bytes(std::span(&last, 1)));
    can = last == generation;
  });
  return can;
}

void NetcdfWriter::keep_earlier_frames() {
  const nc::File earlier(path_);
  std::vector<std::int64_t> counts;
  for (const nc::Variable& found : earlier.variables()) {
    if (counts.size() < schema_.variables.size() && found.type == nc::Int64)
      schema_.variables[counts.size()].element = Element::I64;
    counts.push_back(found.is_unlimited ? Layout{Element::U8, found.shape}.count() : 0);
  }
  draft_ = std::make_unique<Draft>(path_, schema_);
  draft_->copy(earlier, counts);
}

void NetcdfWriter::begin_frame(std::int64_t generation) {
  draft_->append(schema_.variables.size(), Element::I64, std::as_bytes(std::span(&generation, 1)));
}

void NetcdfWriter::append(std::size_t variable, Element element, std::span<const std::byte> elements) {
  if (draft_->append(variable, element, elements)) return;
  // A variable's type is fixed, so the file is made anew.
  schema_.variables[variable].element = Element::I64;
  auto wider = std::make_unique<Draft>(path_, schema_);
  wider->copy(*draft_);
  draft_ = std::move(wider);
  ensure(draft_->append(variable, element, elements), "an integer fits 64 bits");
}

void NetcdfWriter::append_missing(std::size_t variable) {
  const NetcdfSchema::Variable& planned = schema_.variables[variable];
  const std::int64_t count = Layout{planned.element, planned.shape}.count();
  const auto fill = [&](auto value) {
    const std::vector values(count, value);
    append(variable, element_of<decltype(value)>(), std::as_bytes(std::span(values)));
  };
  if (planned.element == Element::F32) return fill(NAN);
  if (planned.element == Element::F64) return fill(double(NAN));
  fill(missing_integer);
  draft_->mark_gaps(variable);
}

void NetcdfWriter::commit() { draft_->commit(); }

}  // namespace gcac::io
