#pragma once

// Values as users type them after -p and -D.

#include <optional>
#include <string>

#include "runtime/core/scalar_type.hpp"

namespace gcac {

// Nothing, if the text is no value of the type.
std::optional<Bits> parse_value(const ScalarType& type, const std::string& text);

// For a message: "a whole number from 0 to 15".
std::string accepted_values(const ScalarType& type);

}  // namespace gcac
