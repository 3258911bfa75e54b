#include "wavemma/validation/probe/k_orders.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/validation/probe/trials.h"

namespace wavemma::probing {
namespace {

/// The chain's k in the order of summing, each as its rank among them.
std::vector<Index> ranks_in(const StepChain& chain) {
  const std::vector<Index> ks = ks_of(chain);
  std::vector<Index> ranks;
  for (const std::vector<Index>& step : chain) {
    for (const Index k : step) ranks.push_back(std::ranges::lower_bound(ks, k) - ks.begin());
  }
  return ranks;
}

/// The inputs of one step alone, and the first outputs that the kernel gives for them.
struct StepTrial {
  Inputs inputs;  ///< A few rows of A and columns of B, with only the step's k.
  Matrix d;
};

/// The products at places 0 and `partner` cancel. They are so large that the others are cut in their upper bits, each
/// alone or in the sum of its group.
StepTrial run_step(Subject& subject, std::span<const Index> ks, Index partner) {
  const Index length = std::ssize(ks);
  const auto values = [&](Factor factor, Index lines) {
    const Format& format = *subject.like(factor).format;
    const Random random = Random{2}[partner][static_cast<Index>(factor)];
    return matrix_like({&format, nullptr, lines, length}, [&](Index line, Index at) {
      if (at == 0 || at == partner) return encode(format, factor == kValueB && at != 0 ? -0x1p7 : 0x1p7);
      const Random word = random[line][at];
      return encode(format, std::ldexp(static_cast<double>(word.between(8, 31)), -7) * (word.coin() ? 1 : -1));
    });
  };
  const Inputs by_line{values(kValueA, std::min<Index>(subject.m, 16)),
                       values(kValueB, std::min<Index>(subject.n, 16))};
  Inputs inputs = subject.uniform(0);
  for (const Factor factor : {kValueA, kValueB}) {
    for (Index line = 0; line < by_line[factor].rows(); ++line) {
      for (Index at = 0; at < length; ++at) set_in_line(inputs, factor, line, ks[at], by_line[factor].at(line, at));
    }
  }
  const Matrix d = subject.run(inputs);
  return {{by_line[kValueA], Matrix(by_line[kValueB].view().transposed())},
          Matrix(d.view().block(0, 0, by_line[kValueA].rows(), by_line[kValueB].rows()))};
}

/// Climbs to the order of one step's k in which the model has most of the kernel's bits. False unless it has all.
bool regroup_step(Subject& subject, const Datapath& datapath, std::span<Index> ks) {
  std::vector<StepTrial> trials;
  for (Index partner = 1; partner < std::ssize(ks); ++partner) trials.push_back(run_step(subject, ks, partner));
  std::vector<Index> places = indices_below(std::ssize(ks));
  const auto misses = [&] {
    subject.report_progress();
    Index count = 0;
    for (const auto& [inputs, d] : trials) {
      const Matrix& a = inputs[kValueA];
      const Matrix& b = inputs[kValueB];
      const Inputs step{matrix_like(a, [&](Index row, Index at) { return a.at(row, places[at]); }),
                        matrix_like(b, [&](Index at, Index col) { return b.at(places[at], col); })};
      const GemmOptions options{.schedule = {.k_order = "isa"}, .epilogue = {.format = &d.format()}, .threads = 1};
      count += d.rows() * d.cols() - count_equal(gemm(datapath, operands_for(datapath.operation, step), options).d, d);
    }
    return count;
  };
  Index fewest = misses();
  for (Index before = -1; fewest != 0 && fewest != before;) {
    before = fewest;
    for (std::size_t i = 0; i < places.size(); ++i) {
      for (std::size_t j = 0; j < i && fewest != 0; ++j) {
        std::swap(places[i], places[j]);
        const Index tried = misses();
        if (tried >= fewest) std::swap(places[i], places[j]);
        fewest = std::min(fewest, tried);
      }
    }
  }
  for (Index& place : places) place = ks[place];
  std::ranges::copy(places, ks.begin());
  return fewest == 0;
}

}  // namespace

bool gives_steps(std::span<const Index> permutation, const StepChain& chain) {
  const std::vector<Index> ranks = ranks_in(chain);
  const Index period = std::ssize(permutation);
  std::vector<Index> fed;
  for (Index at = 0; fed.size() < ranks.size(); ++at) {
    const Index rank = at - at % period + permutation[at % period];
    if (rank < std::ssize(ranks)) fed.push_back(rank);
  }
  auto next = fed.begin();
  for (const std::vector<Index>& step : chain) {
    std::sort(next, next + std::ssize(step));
    next += std::ssize(step);
  }
  return fed == ranks;
}

std::vector<Index> permutation_for(const StepChain& chain, Index instruction_k) {
  std::vector<Index> ranks = ranks_in(chain);
  while (std::ssize(ranks) % instruction_k != 0) ranks.push_back(std::ssize(ranks));
  for (Index period = instruction_k; period < std::ssize(ranks); period += instruction_k) {
    const std::span<const Index> first = std::span(ranks).first(period);
    if (std::ranges::max(first) < period && gives_steps(first, chain)) return {first.begin(), first.end()};
  }
  return ranks;
}

std::optional<std::vector<Index>> regrouped(Subject& subject, const Datapath& datapath, const StepChain& chain) {
  const Index length = datapath.step_length();
  const std::vector<Index> ks = ks_of(chain);
  std::vector<Index> order = permutation_for(chain, datapath.operation.instruction->k);
  if (order.size() > ks.size()) return std::nullopt;
  for (Index& rank : order) rank = ks[rank];
  for (Index first = 0; first < std::ssize(order); first += length) {
    if (!regroup_step(subject, datapath, std::span(order).subspan(first, length))) return std::nullopt;
  }
  for (Index& k : order) k = std::ranges::lower_bound(ks, k) - ks.begin();
  return order;
}

}  // namespace wavemma::probing
