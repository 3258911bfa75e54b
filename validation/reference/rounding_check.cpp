#include "wavemma/validation/reference/rounding_check.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "wavemma/sim/gemm/epilogue.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/sim/vector/float_environment.h"

namespace wavemma {
namespace {

/// Rows are taken in bands of about this many elements, each of which needs 60 bytes.
constexpr Index kBandElements = 1 << 21;

/// A narrowing is sought if it drops at least this many bits, and is believed from this many different values. They
/// all end in zeros by chance once in 2^24 outputs.
constexpr int kFewestDroppedBits = 3;
constexpr std::size_t kNarrowingWitnesses = 8;
/// A sum that has cancelled to less than this share of its terms' norm has few bits of its own accord.
constexpr double kCancelled = 1.0 / 16;

/// Whether the value has more significant bits than the format, whatever its exponent.
bool is_finer_than(const Format& format, double value) {
  const Code dropped = (Code{1} << (kF64.fraction_bits - format.fraction_bits)) - 1;
  return std::isfinite(value) && (std::bit_cast<Code>(value) & dropped) != 0;
}

bool has_own_formats(const Datapath& datapath, const GemmOperands& operands, const Schedule& schedule) {
  return *operands.a.format == gemm_format(datapath.operation, schedule, Operand::kA) &&
         *operands.b.format == gemm_format(datapath.operation, schedule, Operand::kB);
}

GemmOptions without_store(const Datapath& datapath, const GemmOperands& operands, GemmOptions options) {
  options.epilogue.format = &working_format(result_format(datapath, {}, operands));
  return options;
}

void visit_all(const Matrix& model, const Reference& reference, const SumsVisitor& visit) {
  for (Index at = 0; at < std::ssize(reference.values); ++at) {
    const double exact = reference.values[at];
    visit({model.present() ? model.value(at / model.cols(), at % model.cols()) : exact, exact, reference.sizes[at]});
  }
}

}  // namespace

void for_each_sum(const Datapath& datapath, const GemmOperands& operands, const GemmOptions& options,
                  const SumsVisitor& visit) {
  if (operands.a.rows == 0 || operands.b.cols == 0) return;
  const DefaultFloatEnvironment environment;
  const std::vector<Index> rows = selected_or_all(options.rows, operands.a.rows);
  const Index width = options.cols ? std::ssize(*options.cols) : operands.b.cols;
  const Index height = std::max<Index>(kBandElements / std::max<Index>(width, 1), 1);
  GemmOptions band = without_store(datapath, operands, options);
  for (Index first = 0; first < std::ssize(rows); first += height) {
    band.rows.emplace(rows.begin() + first, rows.begin() + std::min(first + height, std::ssize(rows)));
    const Matrix model =
        has_own_formats(datapath, operands, options.schedule) ? gemm(datapath, operands, band).d : Matrix();
    visit_all(model, reference_product(datapath, operands, band, Sizes::kCompute), visit);
  }
}

void for_each_sum(const Datapath& datapath, const GemmOperands& operands, std::span<const Cell> cells,
                  const GemmOptions& options, const SumsVisitor& visit) {
  const DefaultFloatEnvironment environment;
  const Matrix model = gemm_cells(datapath, operands, cells, without_store(datapath, operands, options)).d;
  visit_all(model, reference_cells(datapath, operands, cells, options, Sizes::kCompute), visit);
}

RoundingCheck::RoundingCheck(const Datapath& datapath, Index k, const GemmOptions& options, const Format& output,
                             const CompareOptions& report)
    : tolerance_(datapath, k, options, output), check_(output, report) {
  for (const Format* format : {&kE4m3Fn, &kBf16, &kF16, &kF32}) {
    if (format->fraction_bits + kFewestDroppedBits < tolerance_.stored_bits()) narrowings_.push_back({format});
  }
}

Closeness RoundingCheck::add(const Place& place, Code got, const ElementSums& sums) {
  const double value = to_double(*check_.format, got);
  const ElementCheck element = tolerance_.check(value, sums.model, sums.exact, sums.sizes);
  check_.add(place, got, element);
  look_for_narrowing(value, sums);
  return element.closeness;
}

void RoundingCheck::look_for_narrowing(double got, const ElementSums& sums) {
  std::erase_if(narrowings_, [&](const Narrowing& narrowing) { return is_finer_than(*narrowing.format, got); });
  if (!std::isfinite(got) || std::abs(got) <= kCancelled * sums.sizes.norm) return;
  for (Narrowing& narrowing : narrowings_) {
    const auto has_more = [&](double sum) { return is_finer_than(*narrowing.format, tolerance_.stored(sum)); };
    if (narrowing.witnesses.size() < kNarrowingWitnesses && has_more(sums.model) && has_more(sums.exact))
      narrowing.witnesses.insert(got);
  }
}

BoundCheck RoundingCheck::result() const {
  BoundCheck check = check_;
  const auto found = std::ranges::find(narrowings_, kNarrowingWitnesses,
                                       [](const Narrowing& narrowing) { return narrowing.witnesses.size(); });
  if (found != narrowings_.end()) check.narrowed_to = found->format;
  return check;
}

}  // namespace wavemma
