#include "tools/gcac/options/command.hpp"

#include <algorithm>
#include <stdexcept>

#include "runtime/support/files.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac {
namespace {

std::int64_t integer_within(const std::string& text, IntegerRange range) {
  const std::optional<std::int64_t> number = parse_integer(text);
  if (number && *number >= range.lowest && *number <= range.highest) return *number;
  throw std::invalid_argument(formatted("a whole number from {} to {}", range.lowest, range.highest));
}

}  // namespace

Option& Command::add(Option option) {
  option.group = group;
  return options.emplace_back(std::move(option));
}

Option& Command::flag(std::string names, bool& target, std::string help) {
  return add({std::move(names), "", std::move(help), [&target](const std::string&) { target = true; }});
}

Option& Command::text(std::string names, std::string value, std::string& target, std::string help) {
  return add({std::move(names), std::move(value), std::move(help), [&target](const std::string& given) {
                if (given.empty()) throw std::invalid_argument("a value");
                target = given;
              }});
}

Option& Command::texts(std::string names, std::string value, std::vector<std::string>& target,
                       std::string help) {
  return add({.names = std::move(names),
              .value = std::move(value),
              .help = std::move(help),
              .take = [&target](const std::string& given) { target.push_back(given); },
              .repeats = true});
}

Option& Command::choice(std::string names, std::vector<std::string> choices, std::string& target,
                        std::string help) {
  std::string value = joined(choices, "|");
  return add({std::move(names), std::move(value), std::move(help),
              [&target, choices = std::move(choices)](const std::string& given) {
                target = lower_case(given);
                if (std::ranges::find(choices, target) == choices.end())
                  throw std::invalid_argument("one of " + joined(choices, ", "));
              }});
}

Option& Command::real(std::string names, std::string value, double& target, std::string help) {
  return add({std::move(names), std::move(value), std::move(help), [&target](const std::string& given) {
                const std::optional<double> number = parse_real(given);
                if (!number) throw std::invalid_argument("a number");
                target = *number;
              }});
}

Option& Command::integer(std::string names, std::int64_t& target, IntegerRange range, std::string help) {
  return add({std::move(names), "N", std::move(help),
              [&target, range](const std::string& given) { target = integer_within(given, range); }});
}

Option& Command::integer(std::string names, std::optional<std::int64_t>& target, IntegerRange range,
                         std::string help) {
  return add({std::move(names), "N", std::move(help),
              [&target, range](const std::string& given) { target = integer_within(given, range); }});
}

}  // namespace gcac
