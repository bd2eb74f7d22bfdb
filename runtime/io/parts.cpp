#include "runtime/io/parts.hpp"

#include <algorithm>

#include "runtime/support/files.hpp"

namespace gcac::io {
namespace {

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most = 30;
  std::vector<std::string> shown;
  for (const std::string& name : names)
    if (!name.empty() && shown.size() <= most)
      shown.push_back(shown.size() < most ? in_quotes(name.substr(0, 60)) : "...");
  return shown.empty() ? "none" : joined(shown, ", ");
}

}  // namespace

std::optional<std::size_t> Parts::find(const std::string& file, const Purpose& purpose) const {
  for (const std::string& wanted : purpose.part.empty() ? purpose.names : std::vector{purpose.part}) {
    const bool is_exact = std::ranges::count(names, wanted) > 0;
    const auto matches = [&](const std::string& name) {
      return is_exact ? name == wanted : lower_case(name) == lower_case(wanted);
    };
    const auto count = std::ranges::count_if(names, matches);
    if (count > 1)
      throw input_error(file, "{} {} are named {}; rename all but one", count, many, in_quotes(wanted));
    if (count == 1) return std::ranges::find_if(names, matches) - names.begin();
  }
  if (purpose.part.empty()) return std::nullopt;
  throw input_error(file, "there is no {} {}; it has {}", one, in_quotes(purpose.part), listed(names));
}

std::size_t Parts::choose(const std::string& file, const Purpose& purpose) const {
  if (const std::optional<std::size_t> found = find(file, purpose)) return *found;
  if (names.size() != 1) throw no_choice(file, purpose);
  return 0;
}

Error Parts::no_choice(const std::string& file, const Purpose& purpose) const {
  if (names.empty()) return input_error(file, "it has no {} that can be read", one);
  std::string form(one);
  for (char& letter : form) letter = char(std::toupper(letter));
  return input_error(
      file, "it has the {} {}{}; choose one, as {}:{}", many, listed(names),
      purpose.names.empty() ? "" : formatted(", and none is {}", in_quotes(purpose.names.back())), file,
      form);
}

}  // namespace gcac::io
