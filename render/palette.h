// Colours for pictures. The hues are Okabe and Ito's, which stay distinct under the common kinds of colour blindness.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace wavemma {

struct Colour {
  int red = 0;  ///< 0 to 255, in sRGB.
  int green = 0;
  int blue = 0;
};

/// The first few differ most, so take them in order. Grey stands in for their black, so that tints of all eight work.
inline constexpr std::array<Colour, 8> kPalette{{
    {0x56, 0xb4, 0xe9},  // sky blue
    {0xe6, 0x9f, 0x00},  // orange
    {0x00, 0x9e, 0x73},  // bluish green
    {0xf0, 0xe4, 0x42},  // yellow
    {0xcc, 0x79, 0xa7},  // reddish purple
    {0x00, 0x72, 0xb2},  // blue
    {0xd5, 0x5e, 0x00},  // vermilion
    {0x99, 0x99, 0x99},  // grey
}};

/// The colour with `percent` of white in it. From 30 on, black text is easy to read on all of kPalette.
[[nodiscard]] constexpr Colour tint(Colour colour, int percent) {
  const auto mix = [&](int channel) { return channel + (255 - channel) * percent / 100; };
  return {mix(colour.red), mix(colour.green), mix(colour.blue)};
}

/// `#56b4e9`.
[[nodiscard]] inline std::string to_string(Colour colour) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = "#";
  for (const int channel : {colour.red, colour.green, colour.blue})
    text += {kDigits[channel / 16], kDigits[channel % 16]};
  return text;
}

}  // namespace wavemma
