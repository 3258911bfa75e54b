#include "tests/sim/intrinsics/calls.h"

#include <stdexcept>
#include <utility>

#include "wavemma/isa/formats/number.h"

namespace wavemma::test {

ValueType reals(const Format& format, int elements) { return {format.width(), elements, &format}; }
ValueType words(int elements) { return {32, elements}; }

Argument vector_of(const ValueType& type, const Codes& elements) {
  return {type, [elements](int) { return elements; }};
}
Argument word(Code value) { return vector_of(kWord, {value}); }
Argument flag(bool value) { return vector_of(kBit, {Code{value}}); }
Argument real(double value, const Format& format) { return vector_of(reals(format), {encode(format, value)}); }
Argument per_lane(const std::function<Code(int)>& value, const ValueType& type) {
  return {type, [value](int lane) { return Codes{value(lane)}; }};
}

std::vector<Codes> Wave::run(std::string_view name, const std::vector<ValueType>& results,
                             const std::vector<Argument>& arguments) const {
  constexpr int kSlot = 128;
  CallSite site{.name = (name.starts_with('.') ? "llvm.amdgcn" : "") + std::string(name), .text = text};
  int stride = 0;
  for (const Argument& argument : arguments) {
    site.arguments.push_back({argument.type, std::exchange(stride, stride + kSlot), argument.elements(0)[0]});
  }
  for (const ValueType& type : results) site.results.push_back({type, std::exchange(stride, stride + kSlot)});
  std::vector<std::byte> values(size * stride, std::byte{0x5a});
  const auto element = [&](int lane, const CallValue& value, int i) {
    return std::span(values).subspan(lane * stride + value.offset + i * value.type.element_bits / 8,
                                     (value.type.element_bits + 7) / 8);
  };
  const WaveCall call{.site = &site,
                      .target = &find_target(target),
                      .wave = size,
                      .active = active & (~Code{0} >> (64 - size)),
                      .values = values.data(),
                      .stride = static_cast<std::size_t>(stride),
                      .mode = mode};
  for_each_lane(call, [&](const LaneCall& lane) {
    for (std::size_t a = 0; a < arguments.size(); ++a) {
      for (int i = 0; const Code code : arguments[a].elements(lane.lane)) {
        const std::span<std::byte> to = element(lane.lane, site.arguments[a], i++);
        std::memcpy(to.data(), &code, to.size());
      }
    }
  });

  const Builtin* builtin = all_builtins().find(site.name);
  if (builtin == nullptr) throw std::out_of_range(site.name);
  if (builtin->check) builtin->check(site, *call.target, size);
  if (builtin->wave_wide) builtin->wave_wide(call);
  std::vector<Codes> codes(size);
  for_each_lane(call, [&](const LaneCall& lane) {
    for (int i = 0; builtin->per_lane && i < (builtin->elementwise ? results[0].elements : 1); ++i) {
      builtin->per_lane({call, lane.lane, i});
    }
    for (const CallValue& result : site.results) {
      for (int i = 0; i < result.type.elements; ++i) {
        const std::span<std::byte> from = element(lane.lane, result, i);
        std::memcpy(&codes[lane.lane].emplace_back(), from.data(), from.size());
      }
    }
  });
  return codes;
}

Codes Wave::lanes(std::string_view name, const std::vector<Argument>& arguments) const {
  Codes codes;
  for (const Codes& lane : run(name, {kWord}, arguments)) codes.push_back(lane.empty() ? 0 : lane[0]);
  return codes;
}

Codes Wave::elements(std::string_view name, const ValueType& result, const std::vector<Argument>& arguments) const {
  return run(name, {result}, arguments)[std::countr_zero(active)];
}

Code Wave::code(std::string_view name, const std::vector<Argument>& arguments, const ValueType& result) const {
  return elements(name, result, arguments)[0];
}

double Wave::value(std::string_view name, const std::vector<Argument>& arguments, const Format& result) const {
  return to_double(result, code(name, arguments, reals(result)));
}

}  // namespace wavemma::test
