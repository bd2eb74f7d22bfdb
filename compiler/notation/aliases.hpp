#pragma once

// The common names of rule strings.

#include <optional>
#include <string_view>

namespace gcac::notation {

// The few that come before Golly's rule files of the same names, which mean the same and are slower.
std::optional<std::string_view> built_in_name(std::string_view name);
// What any name stands for, or else the text itself. "Day & Night" and "Conway's Life" are found too.
std::string_view without_alias(std::string_view rule);

}  // namespace gcac::notation
