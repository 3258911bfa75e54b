// Kernels that give the matrix instruction other operands than the user's. Each is a GEMM of its own, and the output
// must pass the usual checks against that: every bit, or else within its rounding.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "wavemma/sim/convert.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/diagnose/batched_test.h"
#include "wavemma/validation/diagnose/mistakes/recoding.h"
#include "wavemma/validation/diagnose/rounding.h"
#include "wavemma/validation/diagnose/summation_tester.h"
#include "wavemma/validation/diagnose/variants/variants.h"
#include "wavemma/validation/diagnose/weights.h"
#include "wavemma/validation/problem/posing.h"

namespace wavemma::diagnosis {
namespace {

struct OtherOperands {
  PossibleCause cause;
  Dataflow flow;
  bool keeps_the_instruction = false;
};
using OperandChoices = std::vector<OtherOperands>;

bool holds_all_of(const Format& wide, const Format& narrow) {
  if (narrow.is_integer()) return narrow.integer_bits <= wide.fraction_bits + 1;
  return wide.fraction_bits >= narrow.fraction_bits && wide.max_exponent() >= narrow.max_exponent() &&
         wide.min_exponent() - wide.fraction_bits <= narrow.min_exponent() - narrow.fraction_bits;
}

/// If `scale_type` is not null, each value is multiplied by its scale first, which has that type.
Dataflow widened_flow(Dataflow flow, const Format& wide, const Format* scale_type) {
  const bool folds = scale_type != nullptr;
  for (Side& side : flow.sides) {
    Loader scales = folds ? side.scales_by_line() : Loader();
    if (scales.present())
      scales =
          recoded(scales, *scale_type, [=](const Format& own, Code code) { return converted(own, code, *scale_type); });
    side.values = side.values.with([values = side.values, scales, block = flow.scale_block, &wide](Coord at) {
      const double scale = scales.present() ? scales.value({at.x, at.q / block}) : 1;
      return encode(wide, static_cast<float>(values.value(at) * scale));
    });
    side.values.format = &wide;
    if (folds) side.scales = {};
  }
  flow.float_scales = !folds && flow.scale_block != 0;
  if (folds) flow.scale_block = 0;
  return flow;
}

void add_widenings(const GemmTest& test, OperandChoices& choices) {
  const Format& a = format_of(test, kSideA);
  const Format& b = format_of(test, kSideB);
  constexpr const char* kFix = "Make the reference from the widened operands, and compare with ==.";
  for (const Format* wide : {&kF16, &kBf16, &kF32}) {
    // Narrow operands may have been given to the model in the other 16-bit format.
    const bool is_exact =
        (holds_all_of(*wide, a) && holds_all_of(*wide, b)) || (test.origins.target != nullptr && a.width() == 16);
    if (!is_exact || a.width() > 16) continue;
    if (*wide != a && *wide != kF32 && !test.instruction().scaled()) {
      choices.push_back({{CauseKind::kWidenedInputs,
                          "A and B are widened to 16 bits for the instruction, which loses nothing.", kFix},
                         widened_flow(test.intended, *wide, nullptr)});
    }
    if (test.intended.scale_block == 0) continue;
    choices.push_back(
        {{CauseKind::kWidenedInputs,
          fmt::format("A and B are multiplied by their scales and rounded to {}, before an instruction for that type.",
                      wide->name),
          kFix},
         widened_flow(test.intended, *wide, &kF32)});
    if (!test.intended.float_scales || *wide == kF32) continue;
    choices.push_back(
        {{CauseKind::kWidenedInputs,
          fmt::format("A, B and their scales are converted to {}, and multiplied in that type before the instruction.",
                      wide->name),
          kFix},
         widened_flow(test.intended, *wide, wide)});
  }
}

/// Attention kernels scale Q once, and not each score.
void add_folded_alpha(const GemmTest& test, OperandChoices& choices) {
  const double alpha = test.options.epilogue.alpha;
  for (const int side : kSides) {
    const Format& format = format_of(test, side);
    if (alpha == 1 || !std::isnormal(alpha) || format.width() != 16) continue;
    Dataflow flow = test.intended;
    flow.sides[side].values = recoded(flow.sides[side].values, format, [alpha](const Format& own, Code code) {
      return encode(own, static_cast<float>(to_double(own, code)) * static_cast<float>(alpha));
    });
    flow.product_factor = 1 / alpha;
    choices.push_back({{CauseKind::kWidenedInputs,
                        fmt::format("{} is multiplied by alpha and rounded to {}, before the instruction.",
                                    side_name(side), format.name),
                        "Make the reference from that operand, without alpha, and compare with ==."},
                       std::move(flow),
                       /*keeps_the_instruction=*/true});
  }
}

/// Each f32 is cut into a high piece and a low one, and all products but that of the low pieces are summed.
void add_pieces(const GemmTest& test, OperandChoices& choices) {
  if (format_of(test, kSideA) != kF32 || test.intended.scale_block != 0) return;
  for (const Format* piece : {&kBf16, &kXf32, &kF16}) {
    for (const Rounding rounding : {Rounding::kNearestEven, Rounding::kTowardZero}) {
      Dataflow flow = test.intended;
      for (const int side : kSides) {
        Loader& values = flow.sides[side].values;
        values = values.with([=, given = values, k = flow.k](Coord at) {
          const double value = given.value({at.x, at.q % k});
          const double high = rounded_in(*piece, value, rounding);
          return encode(*piece, at.q / k != side ? high : std::isfinite(high) ? value - high : 0, {rounding});
        });
        values.format = piece;
        values.depth *= 3;
      }
      flow.k *= 3;
      choices.push_back(
          {{CauseKind::kSplitInputs,
            fmt::format("This is {0}x3: each f32 is {1} to {0}, the rest becomes a second {0}, and three of the "
                        "four products are summed. That keeps about {2} of f32's 24 bits.",
                        piece->name, rounding == Rounding::kTowardZero ? "truncated" : "rounded",
                        2 * (piece->fraction_bits + 1)),
            "Expect that error, or use six products or the f32 instruction."},
           std::move(flow)});
    }
  }
}

void add_dequantizings(const GemmTest& test, OperandChoices& choices) {
  if (!test.origins.weights.values.present()) return;
  const WeightLoaders weights(test.origins.weights);
  const Format& format = format_of(test, kSideB);
  const auto cause = [](const std::string& text) {
    return PossibleCause{CauseKind::kDequantizeOrder, text,
                         "Make the reference in the same way, or use " + mention("bound") + "."};
  };
  const auto add = [&](const std::string& text, const std::function<double(double, double, double)>& formula) {
    choices.push_back({cause(text), test.intended, /*keeps_the_instruction=*/true});
    choices.back().flow.sides[kSideB].values = weights.dequantized(format, formula);
  };
  if (std::optional<Dataflow> flow = with_scales_on_sums(test)) {
    choices.push_back(
        {cause("The weights stay whole numbers, and their scales multiply the sums, so no weight is rounded."),
         std::move(*flow), /*keeps_the_instruction=*/true});
  }
  if (weights.scales.numbers.lines != 0 && *weights.scales.numbers.format != format) {
    add(fmt::format("The scales are rounded to {} before they multiply the weights.", format.name),
        [&format](double code, double zero, double scale) { return (code - zero) * rounded_in(format, scale); });
  }
  if (weights.zeros.numbers.lines == 0) return;
  add(fmt::format("Each weight is one fused multiply-add in {}: code * scale - round(zero * scale).", format.name),
      [&format](double code, double zero, double scale) { return code * scale - rounded_in(format, zero * scale); });
  add(fmt::format("Each weight is round(code * scale) - round(zero * scale), in {}.", format.name),
      [&format](double code, double zero, double scale) {
        return rounded_in(format, code * scale) - rounded_in(format, zero * scale);
      });
}

enum class Agreement { kNone, kWithinRounding, kBits };

struct Agreed {
  Agreement agreement = Agreement::kNone;
  std::string instruction;
};

/// How well the first rows and columns of the output agree with the GEMM of these operands.
Agreed agreement_with(const GemmTest& test, const OtherOperands& other, const OpenChoices& open, Index lines) try {
  const Grid corner = corner_of(test.scope(), lines, lines);
  const Replay replay(test, other.flow, corner);
  GemmOperands operands = replay.operands();
  const Matrix c = operands.c.present() ? convert(operands.c, kF32).matrix : Matrix();
  if (c.present() && *operands.c.format != kF64) operands.c = c;
  const Target& target = test.origins.target != nullptr ? *test.origins.target : *test.instruction().target;
  GemmOptions options = test.options;
  Datapath datapath = test.datapath;
  OpenChoices choices = open;
  if (!other.keeps_the_instruction) {
    options.schedule = {.split_k = options.schedule.split_k};
    options.epilogue.format = &test.output_format();
    datapath = usual_operation(target.name, {.a = operands.a, .b = operands.b});
    choices = {.instruction = true};
  }
  options.schedule = replay.fitted(options.schedule);
  if (other.flow.product_factor != 1) options.epilogue.alpha = 1;
  const MatrixView got = test.got.block(0, 0, std::ssize(corner.rows), std::ssize(corner.cols));
  const std::unique_ptr<GemmTest> own = make_test(datapath, operands, got, options);
  if (is_plainly_wrong(*own, datapath)) return {};
  if (const std::optional<Summation> legal = search_open_summations(*own, choices, Effort::kGlance).found)
    return {Agreement::kBits, legal->datapath.operation.instruction->mnemonic};
  return {check_rounding(*own, own->intended, *got.format).check.passes() ? Agreement::kWithinRounding
                                                                          : Agreement::kNone};
} catch (const Error&) {
  return {};  // The target has no instruction for these operands.
}

/// Where sums are nearly exact, or the store narrows them, any right kernel has nearly a host's bits. To reproduce
/// those says nothing about the kernel.
bool differs_from_a_host(const GemmTest& test, Index lines) {
  Summation host = summation_of(test, test.intended);
  host.in_f64 = true;
  const Replay replay(test, test.intended, corner_of(test.scope(), lines, lines));
  return replay.compare(replay.run(host)).count >= kFewestWitnesses;
}

}  // namespace

std::optional<Diagnosis> recognise_other_operands(const GemmTest& test, const OpenChoices& open) {
  constexpr Index kFirstLines = 32;
  constexpr double kFarNearer = 2;
  OperandChoices choices;
  for (const auto add : {add_widenings, add_folded_alpha, add_pieces, add_dequantizings}) add(test, choices);
  if (choices.empty()) return std::nullopt;
  const double own_distance = distance_from(test, test.intended);
  const bool is_outside = is_plainly_wrong(test, test.datapath);
  const bool bits_tell = differs_from_a_host(test, kFirstLines);
  const OtherOperands* nearest = nullptr;
  double least = own_distance / (is_outside ? 1 : kFarNearer);
  const auto recognised = [&](const OtherOperands& other, const Agreed& agreed) {
    const bool exact = agreed.agreement == Agreement::kBits;
    Diagnosis result{.verdict = DiagnosisVerdict::kRight,
                     .causes = {reported(other.cause, exact, 0)},
                     .evidence = test.evidence,
                     .has_bits_as_named = exact && (open.instruction || other.keeps_the_instruction)};
    if (exact && !other.keeps_the_instruction)
      result.observations.push_back(fmt::format("These are the bits of {}.", agreed.instruction));
    return result;
  };
  const Index all = std::max(test.got.rows, test.got.cols);
  for (const OtherOperands& other : choices) {
    test.report_progress(0);
    const double distance = distance_from(test, other.flow);
    const bool is_nearer =
        distance < least || (is_outside && distance < own_distance * kFarNearer && nearest == nullptr);
    if (!is_nearer && !(bits_tell && distance < own_distance * kFarNearer)) continue;
    const Agreement first = agreement_with(test, other, open, kFirstLines).agreement;
    if (first == Agreement::kBits) {
      if (const Agreed agreed = agreement_with(test, other, open, all); agreed.agreement == Agreement::kBits)
        return recognised(other, agreed);
    }
    if (first == Agreement::kNone || !is_nearer) continue;
    nearest = &other;
    least = distance;
  }
  if (nearest == nullptr) return std::nullopt;
  const Agreed agreed = agreement_with(test, *nearest, open, all);
  return agreed.agreement == Agreement::kNone ? std::nullopt : std::optional(recognised(*nearest, agreed));
}

std::optional<Diagnosis> recognise_parts_of_other_weights(const GemmTest& test, const OpenChoices& open) {
  OperandChoices choices;
  add_dequantizings(test, choices);
  if (choices.empty() || !is_plainly_wrong(test, test.datapath)) return std::nullopt;
  for (const OtherOperands& other : choices) {
    const Replay replay(test, other.flow, test.scope());
    GemmOptions options = test.options;
    options.schedule = replay.fitted(options.schedule);
    std::optional<Diagnosis> found;
    try {
      found = recognise_narrow_parts(*make_test(test.datapath, replay.operands(), test.got, options), open);
    } catch (const Error&) {
      continue;  // The instruction's K does not divide the groups.
    }
    if (!found || found->verdict != DiagnosisVerdict::kRight) continue;
    found->causes.insert(found->causes.begin(), reported(other.cause, found->causes.front().exact, 0));
    found->gemm_options.clear();  // They are for the other operands.
    return found;
  }
  return std::nullopt;
}

}  // namespace wavemma::diagnosis
