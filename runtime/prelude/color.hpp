#pragma once

// Colours as 0xRRGGBB. Like scalar.hpp, this is compiled into gcac and into generated kernels.

#include "runtime/prelude/scalar.hpp"

namespace gcac::prelude {

// Held to 0..1; NaN gives 0.
GCAC_INLINE f32 saturated(f32 level) { return level > 0 ? minimum(level, 1.0f) : 0.0f; }

GCAC_INLINE i32 rgb(f32 red, f32 green, f32 blue) {
  const auto byte = [](f32 level) { return i32(round_even(saturated(level) * 255)); };
  return byte(red) << 16 | byte(green) << 8 | byte(blue);
}

// The hue is in turns from red, and wraps.
GCAC_INLINE i32 hsv(f32 hue, f32 saturation, f32 value) {
  const f32 sixths = 6 * saturated(hue - round_down(hue));
  const auto level = [=](f32 pure) {
    return saturated(value) * (1 - saturated(saturation) * (1 - saturated(pure)));
  };
  return rgb(level(absolute(sixths - 3) - 1), level(2 - absolute(sixths - 2)),
             level(2 - absolute(sixths - 4)));
}

// Interpolates every fifth colour of the map by Smith, van der Walt and Firing (CC0).
GCAC_INLINE i32 viridis(f32 position) {
  static constexpr i32 knots[] = {
      0x440154, 0x46085C, 0x471063, 0x481769, 0x481D6F, 0x482475, 0x472A7A, 0x46307E, 0x453781,
      0x433D84, 0x414287, 0x3F4889, 0x3D4E8A, 0x3A538B, 0x38598C, 0x355E8D, 0x33638D, 0x31688E,
      0x2E6D8E, 0x2C718E, 0x2A768E, 0x297B8E, 0x27808E, 0x25848E, 0x23898E, 0x218E8D, 0x20928C,
      0x1F978B, 0x1E9C89, 0x1FA188, 0x21A585, 0x24AA83, 0x28AE80, 0x2EB37C, 0x35B779, 0x3DBC74,
      0x46C06F, 0x50C46A, 0x5AC864, 0x65CB5E, 0x70CF57, 0x7CD250, 0x89D548, 0x95D840, 0xA2DA37,
      0xB0DD2F, 0xBDDF26, 0xCAE11F, 0xD8E219, 0xE5E419, 0xF1E51D, 0xFDE725};
  constexpr i32 spans = sizeof knots / sizeof *knots - 1;
  const f32 scaled = saturated(position) * spans;
  const i32 span = minimum(i32(scaled), spans - 1), from = knots[span], to = knots[span + 1];
  const auto channel = [=](int shift) {
    const i32 start = from >> shift & 255, rise = (to >> shift & 255) - start;
    return (start + i32(round_even(f32(rise) * (scaled - f32(span))))) << shift;
  };
  return channel(16) | channel(8) | channel(0);
}

}  // namespace gcac::prelude
