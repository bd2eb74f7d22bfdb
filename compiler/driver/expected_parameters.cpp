#include "compiler/driver/expected_parameters.hpp"

#include <algorithm>
#include <filesystem>

#include "runtime/simulation/checkpoint.hpp"
#include "runtime/support/error.hpp"

namespace gcac {

Settings expected_parameters(const Program& program, const run::SweepOptions& options,
                             bool reads_checkpoint) {
  Settings all;
  failure_of([&] {
    all = run::parse_settings(program, options.parameters);
    std::ranges::copy(run::parse_settings(program, options.changes), std::back_inserter(all));
    for (const run::Sweep& sweep : options.sweeps)
      for (const std::string& value : sweep.values)
        failure_of([&] { all.push_back(run::parse_settings(program, {{sweep.name, value}})[0]); });
    // A pipe can be read only once.
    if (std::error_code ignored;
        !reads_checkpoint || !std::filesystem::is_regular_file(options.resume, ignored))
      return;
    const State saved =
        run::start_from_checkpoint(program, options, io::InputBytes::of_file(options.resume)).state;
    for (const VariableId id : run::settable_parameters(program))
      if (saved.given[id.index]) all.emplace_back(id, saved[id][0]);
  });
  return all;
}

}  // namespace gcac
