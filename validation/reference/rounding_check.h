// Whether a whole output is right to within rounding. `compare --bound`, `diagnose` and the assertions all ask here.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "wavemma/validation/reference/tolerance.h"

namespace wavemma {

/// What one element is held against.
struct ElementSums {
  double model = 0;  ///< Before the store.
  double exact = 0;
  SumSizes sizes;
};

using SumsVisitor = std::function<void(const ElementSums&)>;

/// Visits the rows and columns that `options` select, in row-major order. If A or B has another format than the
/// instruction reads, as values that are not yet rounded do, the exact sum stands in for the model's. Otherwise this
/// throws Error for what gemm refuses.
void for_each_sum(const Datapath& datapath, const GemmOperands& operands, const GemmOptions& options,
                  const SumsVisitor& visit);
/// The same for single elements.
void for_each_sum(const Datapath& datapath, const GemmOperands& operands, std::span<const Cell> cells,
                  const GemmOptions& options, const SumsVisitor& visit);

class RoundingCheck {
 public:
  /// For a GEMM with this K, and an output of this type.
  RoundingCheck(const Datapath& datapath, Index k, const GemmOptions& options, const Format& output,
                const CompareOptions& report = {});

  Closeness add(const Place& place, Code got, const ElementSums& sums);
  [[nodiscard]] BoundCheck result() const;

 private:
  /// A narrowing can be finer than the tolerance, as f16 is for sums of fp8, and yet shows in the zeros that it leaves.
  struct Narrowing {
    const Format* format = nullptr;
    std::set<double> witnesses;  ///< Values that fit its precision, where the model's and the exact one do not.
  };

  void look_for_narrowing(double got, const ElementSums& sums);

  Tolerance tolerance_;
  BoundCheck check_;
  std::vector<Narrowing> narrowings_;  ///< Those that no value has ruled out, the narrowest first.
};

}  // namespace wavemma
