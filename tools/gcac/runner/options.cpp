#include "tools/gcac/runner/options.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runtime/core/program.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/words.hpp"
#include "tools/gcac/runner/named_files.hpp"
#include "tools/gcac/runner/watch.hpp"

namespace gcac::run {
namespace {

using Take = std::function<void(const std::string&)>;

Option& add_repeatable(Command& command, std::string names, std::string value, std::string help, Take take) {
  return command.add({.names = std::move(names),
                      .value = std::move(value),
                      .help = std::move(help),
                      .take = std::move(take),
                      .repeats = true});
}

// For an option whose clashes show only once the program is known, and are refused then.
std::optional<std::string> no_subject(const std::string& /*text*/) { return std::nullopt; }

std::optional<std::string> subject_of_input(const std::string& text) {
  const std::string name = parse_input(text).name;
  return name.empty() ? std::nullopt : std::optional(name);
}

void take_size(const std::string& text, std::vector<Assignment>& parameters) {
  const std::vector<std::string> extents = split(lower_case(text), 'x');
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t extent = parse_integer(extents[axis]).value_or(0);
    if (axis == 3 || extent < 1 || extent > max_extent)
      throw std::invalid_argument(formatted("W, WxH or WxHxD, each from 1 to {}", max_extent));
    parameters.emplace_back(extent_names[axis], std::to_string(extent));
  }
}

Interval parse_interval(const std::string& text) {
  const std::vector<std::string> ends = split(text, ':');
  const Interval interval = {parse_real(ends.front()).value_or(NAN), parse_real(ends.back()).value_or(NAN)};
  if (ends.size() != 2 || !std::isfinite(interval.high - interval.low) || interval.low >= interval.high)
    throw std::invalid_argument("LOW:HIGH, with LOW below HIGH");
  return interval;
}

[[noreturn]] void refuse_range() {
  throw std::invalid_argument(
      formatted("NAME=FROM:TO:STEP, with a STEP that leads from FROM to TO in {} values at most", max_runs));
}

std::vector<std::string> integer_range(__int128 from, __int128 to, __int128 step) {
  if (step == 0 || (to != from && (to < from) != (step < 0)) || (to - from) / step >= max_runs)
    refuse_range();
  std::vector<std::string> values;
  for (__int128 n = 0; n <= (to - from) / step; ++n)
    values.push_back(std::to_string(std::int64_t(from + n * step)));
  return values;
}

// Each value is the decimal that a person would have typed: 0:1:0.1 holds 0.3, not 0.30000000000000004.
std::vector<std::string> range_values(const std::vector<std::string>& words) {
  if (words.size() != 3) refuse_range();
  if (const auto from = parse_integer(words[0]), to = parse_integer(words[1]), step = parse_integer(words[2]);
      from && to && step)
    return integer_range(*from, *to, *step);
  const auto number = [&](int n) { return parse_real(words[n]).value_or(NAN); };
  const double from = number(0);
  const double step = number(2);
  const double last = std::floor((number(1) - from) / step + 1e-9);
  if (!(last >= 0 && last < max_runs) || !std::isfinite(step)) refuse_range();
  const double largest = std::max({std::abs(from), std::abs(number(1)), std::abs(step)});
  const int decimals = std::max(0, 13 - int(std::floor(std::log10(largest))));
  std::vector<std::string> values;
  for (int n = 0; n <= last; ++n) {
    const double value = parse_real(formatted("{:.{}f}", from + n * step, decimals)).value_or(NAN);
    values.push_back(formatted("{}", value == 0 ? 0 : value));
  }
  return values;
}

// Golly's rules may hold commas, colons and equals signs. A program may have a number named `rule` too.
std::vector<std::string> rule_values(const std::string& text) {
  const auto is_number = [](const std::string& word) { return parse_real(word).has_value(); };
  if (text.find(';') != text.npos && !nonempty_parts(text, ';').empty()) return nonempty_parts(text, ';');
  if (const auto words = split(text, ':'); words.size() > 1 && std::ranges::all_of(words, is_number))
    return range_values(words);
  std::vector<std::string> values = split(text, ',');
  const auto is_term = [&](const std::string& word, char letter) {
    return lower_case(word).starts_with(letter) && is_number(word.substr(1));
  };
  // As in B3/S23:T30,20 and R5,C0,M1.
  if (text.find(':') != text.npos ||
      (values.size() > 2 && is_term(values[0], 'r') && is_term(values[1], 'c')))
    throw std::invalid_argument("a semicolon after each rule, where one has a grid or commas: 'rule=A;B;'");
  return values;
}

void take_sweep(const std::string& text, Options& options) {
  const std::string extension = extension_of(text);
  const bool names_table = extension == ".csv" || extension == ".tsv" || extension == ".txt";
  if (names_table && (text.find('=') == text.npos || text.find('/') < text.find('='))) {
    options.sweep_tables.emplace_back(options.sweeps.size(), text);
    return;
  }
  if (const std::string start = formatted("{}=", rule_sweep_name); text.starts_with(start) && text != start) {
    options.sweeps.push_back({std::string(rule_sweep_name), rule_values(text.substr(start.size()))});
    return;
  }
  const auto [name, values] = parse_assignment(text);
  options.sweeps.push_back(
      {name, values.find(':') == values.npos ? split(values, ',') : range_values(split(values, ':'))});
}

void add_basic_options(Command& command, Options& options) {
  command.integer("--steps", options.steps, {0, max_generation},
                  "Steps to run (default: until `stop` if the program has one, else 100)");
  add_size_option(command, options);
  add_parameter_options(command, options);
  command.integer("--seed", options.seed, {}, "Seed of the random numbers (default 0)");
  command.integer("--every", options.every, {1, max_generation},
                  "Also observe at generation 0 and every N steps");
  command.flag(
      "--until-periodic", options.until_periodic,
      "End once the pattern repeats, or at --steps; print its period, displacement and bounding box");
  command.integer(
      "--average-after", options.average_after, {0, max_generation},
      "Print one row for each run: the mean, variance and error of each observation after step N");
  add_repeatable(command, "-o,--output", "[NAME=]FILE",
                 "Save a field or a view; A,B=FILE saves several fields. A .nc, .gif or .mp4, or a name with "
                 "{}, gets a frame each --every",
                 [&](const std::string& text) { options.outputs.push_back(parse_output(text)); })
      .subject = no_subject;
  command.flag("--crop", options.crops_patterns,
               "Save patterns as the box of their live cells, with no grid");
  options.stats.add_option(command);
  command.flag("-q,--quiet", options.quiet, "No progress bar and no summary");
}

void add_picture_options(Command& command, Options& options) {
  PictureOptions& pictures = options.pictures;
  command.add({"--watch", "", "Draw the run live in the terminal",
               [&](const std::string& /*none*/) { options.add_live_view = add_watch; }});
  command.integer("--zoom", pictures.zoom, {1, PictureOptions::most_zoom},
                  "Pixels a side for each cell (default 1; up to 8 in a film of an endless plane)");
  command.integer(
      "--picture-size", pictures.longest_side, {1, PictureOptions::most_side},
      "Shrink a picture until its longest side fits (default 4096; 512 for a film of an endless plane)");
  command.add({"--range", "LOW:HIGH", "The values at the ends of the colour scale (default: the data's)",
               [&](const std::string& text) { pictures.range = parse_interval(text); }});
  command.integer("--slice", pictures.slice, {0, max_extent},
                  "The z that is shown of a 3-D grid (default: the middle)");
  command.integer("--fps", pictures.frames_per_second, {1, PictureOptions::most_frames_per_second},
                  "Frames a second of a GIF, a video or --watch (default 20)");
}

}  // namespace

Assignment parse_assignment(const std::string& text) {
  const std::vector<std::string> sides = split(text, '=');
  if (sides.size() != 2 || sides[0].empty() || sides[1].empty()) throw std::invalid_argument("NAME=VALUE");
  return {sides[0], sides[1]};
}

void add_size_option(Command& command, Options& options) {
  command.add({"--size", "W[xH[xD]]", "Set the parameters width, height and depth",
               [&](const std::string& text) { take_size(text, options.parameters); }});
}

void add_parameter_options(Command& command, Options& options) {
  add_repeatable(command, "-p,--parameter", "NAME=VALUE", "Set a parameter",
                 [&](const std::string& text) { options.parameters.push_back(parse_assignment(text)); });
  add_repeatable(command, "--parameters", "FILE", "Set parameters from a JSON object; -p and -i go over it",
                 [&](const std::string& text) { options.parameter_files.push_back(text); });
  add_repeatable(command, "-i,--input", "[NAME=]FILE",
                 "Load a field or an array parameter from an array, a table, a raster, an image or a "
                 "pattern. FILE:PART chooses a "
                 "column or a variable",
                 [&](const std::string& text) { options.inputs.push_back(parse_input(text)); })
      .subject = subject_of_input;
  add_table_option(command, options.tables);
}

void add_options(Command& command, Options& options, std::vector<std::string> backends) {
  add_basic_options(command, options);

  command.group = "Pictures";
  add_picture_options(command, options);

  command.group = "Checkpoints";
  command.text("--checkpoint", "FILE", options.checkpoint,
               "Save the whole state at the end, and when interrupted");
  command.integer("--checkpoint-every", options.checkpoint_every, {1, max_generation},
                  "Save it every N steps too");
  command.text("--resume", "FILE", options.resume, "Continue from a checkpoint; --steps is still the total");

  add_repeatable(command, "--change", "NAME=VALUE",
                 "With --resume: give a parameter another value from there on",
                 [&](const std::string& text) { options.changes.push_back(parse_assignment(text)); });

  command.group = "Sweeps";
  add_repeatable(command, "--sweep", "NAME=A,B,C",
                 "A run for each value of a parameter, or of `rule` in Golly's notation; also "
                 "NAME=FROM:TO:STEP, or FILE.csv with a run in each row",
                 [&](const std::string& text) { take_sweep(text, options); })
      .subject = no_subject;
  command.integer("--runs", options.runs, {1, max_runs},
                  "Runs of each setting, with seeds counting up from --seed");

  command.group = "Back end";
  add_backend_options(command, options.backend, std::move(backends));
  command.flag("--mpi", options.mpi,
               "Under mpirun: split the grid, or the runs of a sweep, among the processes");
}

}  // namespace gcac::run
