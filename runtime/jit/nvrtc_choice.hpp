#pragma once

#include "runtime/jit/compile.hpp"

namespace gcac::jit {

// The first NVRTC that suits the driver and such a card, or else the first of all. An `sm` of 0 is any card.
std::string nvrtc_path(int sm);

std::optional<std::string> why_not_for_card(const Nvrtc& nvrtc, int sm);

}  // namespace gcac::jit
