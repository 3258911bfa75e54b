#include "wavemma/validation/device/element_wave.h"

#include <fmt/core.h>

#include "wavemma/isa/formats/number.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using enum Operand;

/// The operand's elements that bear on an output, in ascending k.
std::vector<Element> line_of(const Layout& layout, Operand operand, const Element& output) {
  if (operand == kC) return {output};
  const bool is_column = operand == kB || operand == kScaleB;
  std::vector<Element> line(is_column ? layout.rows() : layout.cols(), output);
  for (int k = 0; k < std::ssize(line); ++k) (is_column ? line[k].row : line[k].col) = k;
  return line;
}

/// For any operand but C and D.
template <class Operands>
auto& codes_of(Operands& operands, Operand operand) {
  if (operand == kA || operand == kB) return operand == kA ? operands.a : operands.b;
  if (operand == kIndex) return operands.index;
  return operand == kScaleA ? operands.scale_a : operands.scale_b;
}

}  // namespace

Code neutral_code(const Operation& operation, Operand operand, const Element& element) {
  if (operand == kIndex) return element.col % 2;
  return is_scale(operand) ? encode(operation.format(operand), 1.0) : 0;
}

WaveOperands embed_element(const Operation& operation, const ElementOperands& operands) {
  WaveOperands wave;
  for (const Operand operand : kAllOperands) {
    if (operand == kD || !operation.instruction->has(operand)) continue;
    const Layout layout = layout_of(operation, operand);
    wave[operand] = Registers::zeros(layout.registers, layout.lanes);
    const auto write = [&](const Element& element, Code code) {
      for (const Slot slot : layout.slots_of(element)) wave[operand].write(slot, layout.width, code);
    };
    for (const Element& element : layout.elements()) write(element, neutral_code(operation, operand, element));
    const std::vector<Element> line = line_of(layout, operand, {});
    for (std::size_t k = 0; k < line.size(); ++k)
      write(line[k], operand == kC ? operands.c : codes_of(operands, operand).at(k));
  }
  // Modifiers can make several k read one place, or none.
  const ElementOperands read = extract_element(operation, wave, {});
  if (read.a != operands.a || read.b != operands.b || read.index != operands.index) {
    throw Error(fmt::format("no registers make {} read these codes for one output; give the case as registers",
                            to_string(operation)));
  }
  return wave;
}

ElementOperands extract_element(const Operation& operation, const WaveOperands& operands, const Element& output) {
  ElementOperands codes;
  for (const Operand operand : kAllOperands) {
    if (operand == kD || !operands[operand].present()) continue;
    const Layout layout = layout_of(operation, operand);
    for (const Element& element : line_of(layout, operand, output)) {
      const std::optional<Slot> slot = layout.slot_of(element);
      (operand == kC ? codes.c : codes_of(codes, operand).emplace_back()) =
          slot ? operands[operand].read(*slot, layout.width) : 0;
    }
  }
  return codes;
}

}  // namespace wavemma
