// Walking the computed part of a GemmProblem: shared by computing it and judging a result.
#pragma once

#include <functional>
#include <span>
#include <utility>

#include "wavemma/sim/gemm/batch.h"
#include "wavemma/validation/problem/gemm_problem.h"

namespace wavemma {

/// The rows, or the columns, that are computed.
struct Selected {
  const std::optional<std::vector<Index>>& chosen;
  Index all;

  [[nodiscard]] Index count() const { return chosen ? std::ssize(*chosen) : all; }
  [[nodiscard]] Index operator[](Index number) const { return chosen ? (*chosen)[number] : number; }
};

/// Where each entry of a result lies in D.
class Places {
 public:
  explicit Places(const GemmProblem& problem)
      : rows{problem.options.rows, problem.size().m},
        cols{problem.options.cols, problem.size().n},
        sample_(problem.sample),
        batches_(problem.batches()) {}

  [[nodiscard]] Index count() const {
    return sample_.empty() ? batches_ * rows.count() * cols.count() : std::ssize(sample_);
  }
  [[nodiscard]] Place operator[](Index entry) const {
    if (!sample_.empty()) return sample_[entry];
    const Index line = entry / cols.count();
    return {line / rows.count(), rows[line % rows.count()], cols[entry % cols.count()]};
  }
  /// The place's position in a tensor with all of D.
  [[nodiscard]] Index in_whole(const Place& place) const {
    return (place.batch * rows.all + place.row) * cols.all + place.col;
  }

  Selected rows;
  Selected cols;

 private:
  std::span<const Place> sample_;
  Index batches_;
};

/// Visits each batch with no cells; with a sample, each batch that it meets, with its cells there.
void for_each_batch(const GemmProblem& problem, std::span<const Place> sample,
                    const std::function<void(const GemmOperands&, std::span<const Cell>, const GemmOptions&)>& visit);

/// compute(), with the result shown as it grows.
[[nodiscard]] TensorResult compute(const GemmProblem& problem, const ResultWatcher& watcher);

template <class T>
void append(std::vector<T>& all, std::vector<T> more) {
  if (all.empty()) {
    all = std::move(more);
  } else {
    all.insert(all.end(), more.begin(), more.end());
  }
}

/// The operands of all batches, in the order of D.
[[nodiscard]] std::vector<GemmOperands> every_batch(const GemmProblem& problem);

}  // namespace wavemma
