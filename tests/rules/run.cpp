#include "tests/rules/run.hpp"

#include <cmath>
#include <random>
#include <sstream>
#include <stdexcept>

#include "runtime/support/words.hpp"

namespace gcac::testing {
namespace {

std::string file_of(const std::string& output) { return output.ends_with(".png") ? output : output + ".npy"; }

}  // namespace

Values tabulated(int count, const std::function<double(int)>& value_at) {
  Values values(count);
  for (int i = 0; i < count; ++i) values[i] = value_at(i);
  return values;
}

Values scrambled(int count, int limit, unsigned seed) {
  std::mt19937 generator(seed);
  return tabulated(count, [&](int) { return double(generator() % limit); });
}

double largest_difference(const Values& a, const Values& b) {
  if (a.size() != b.size()) return INFINITY;
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    largest = std::max(largest, std::isnan(a[i] - b[i]) ? INFINITY : std::abs(a[i] - b[i]));
  return largest;
}

std::map<std::string, Values> csv_columns(const std::string& text) {
  const std::vector<std::string> lines = nonempty_parts(text, '\n'), names = nonempty_parts(lines.at(0), ',');
  std::map<std::string, Values> columns;
  for (std::size_t row = 1; row < lines.size(); ++row) {
    const std::vector<std::string> cells = nonempty_parts(lines[row], ',');
    for (std::size_t i = 0; i < names.size(); ++i) columns[names[i]].push_back(std::stod(cells.at(i)));
  }
  return columns;
}

// One thread, because other tests run beside these.
Run::Run(const std::string& words, const std::string& backend)
    : arguments_(nonempty_parts(formatted("run {} --backend {} --threads 1", words, backend), ' ')) {}

Run& Run::input(const std::string& field, const io::Shape& shape, const Values& values) {
  const std::string path = scratch_.path(field + "-in.npy");
  const auto writer = io::create_array(path, {io::Element::F64, shape});
  writer->write(std::as_bytes(std::span(values)));
  writer->commit();
  arguments_.insert(arguments_.end(), {"--input", field + "=" + path});
  return *this;
}

Run& Run::output(const std::string& names) {
  for (const std::string& name : nonempty_parts(names, ' '))
    arguments_.insert(arguments_.end(),
                      {"--output", nonempty_parts(name, '.')[0] + "=" + scratch_.path(file_of(name))});
  return *this;
}

const std::string& Run::csv() {
  if (csv_.empty()) {
    const Outcome outcome = gcac(arguments_);
    if (outcome.status != 0) throw std::runtime_error(joined(arguments_, " ") + "\n" + outcome.err);
    csv_ = outcome.out;
  }
  return csv_;
}

std::string Run::output_bytes(const std::string& name) {
  csv();
  return scratch_.read(file_of(name));
}

Values Run::field(const std::string& name) {
  return io::parse_array(output_bytes(name), file_of(name))->read_all<double>();
}

}  // namespace gcac::testing
