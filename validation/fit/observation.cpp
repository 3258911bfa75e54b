#include "wavemma/validation/fit/observation.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "wavemma/isa/formats/number.h"
#include "wavemma/layouts/sparsity.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/device/element_wave.h"

namespace wavemma {
namespace {

ElementOperands operands_of(const Case& recorded, const Element& output) {
  if (const auto* element = std::get_if<ElementCase>(&recorded.data)) return element->operands;
  return extract_element(recorded.operation, std::get<RegistersCase>(recorded.data).operands, output);
}

Code result_of(const Case& recorded, const Element& output) {
  if (const auto* element = std::get_if<ElementCase>(&recorded.data)) return element->d.value();
  const Layout layout = layout_of(recorded.operation, Operand::kD);
  return std::get<RegistersCase>(recorded.data).d.read(layout.slot_of(output).value(), layout.width);
}

}  // namespace

std::shared_ptr<Datapath> scratch_datapath(const Operation& operation) {
  return std::make_shared<Datapath>(operation, find_arithmetic("exact"));
}

Observation::Observation(std::shared_ptr<Datapath> scratch, ElementOperands operands, Code d)
    : datapath_(std::move(scratch)), operands_(std::move(operands)), d_(d) {
  const Instruction& i = *datapath_->operation.instruction;
  if (i.is_virtual()) return;
  operands_.c = datapath_->operation.signs.apply_to_c(*i.c, operands_.c);
  if (!i.sparse) return;
  std::vector<Code> met(i.products());
  for (int p = 0; p < i.products(); ++p) met[p] = operands_.b.at(expanded_k(p, operands_.index.at(p)));
  operands_.b = std::move(met);
}

Observation::Observation(const std::shared_ptr<Datapath>& scratch, const Case& recorded, const Element& output)
    : Observation(scratch, operands_of(recorded, output), result_of(recorded, output)) {}

std::optional<Code> Observation::compute(const Arithmetic& model) const try {
  datapath_->arithmetic.step_length = model.step_length;
  datapath_->arithmetic.algorithm = model.algorithm;
  datapath_->arithmetic.nans = model.nans;
  if (datapath_->operation.instruction->is_virtual()) return compute_element(*datapath_, operands_).d;
  return accumulate_products(*datapath_, {operands_.a, operands_.b, operands_.scale_a, operands_.scale_b}, operands_.c);
} catch (const Error&) {
  return std::nullopt;
}

int Observation::distance(const Arithmetic& model) const {
  constexpr int kAnyDifference = 3;
  constexpr int kMostBits = 20;  // So that one wild result cannot outweigh many near ones.
  const std::optional<Code> d = compute(model);
  if (!d) return kAnyDifference + kMostBits;
  if (*d == d_ || (is_nan() && decode(*datapath_->d, *d).is_nan())) return 0;
  return kAnyDifference + std::min<int>(std::bit_width(std::max(*d, d_) - std::min(*d, d_)), kMostBits);
}

bool Observation::is_nan() const { return decode(*datapath_->d, d_).is_nan(); }

}  // namespace wavemma
