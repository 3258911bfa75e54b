#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>
#include <vector>

#include "problem.h"

namespace wavemma::bench {

using Work = std::function<void()>;

/// The least time of each piece of work, in seconds. The benchmark's own time is that of the first.
inline std::vector<double> time_in_turn(benchmark::State& state, const std::vector<Work>& pieces) {
  std::vector<double> least(pieces.size(), std::numeric_limits<double>::infinity());
  while (state.KeepRunning()) {
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const auto start = std::chrono::steady_clock::now();
      pieces[i]();
      const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      least[i] = std::min(least[i], seconds);
      if (i == 0) state.SetIterationTime(seconds);
    }
  }
  return least;
}

inline Work gemm_work(const Datapath& datapath, const GemmData& problem, int threads = 1) {
  return [&datapath, &problem, threads] {
    benchmark::DoNotOptimize(gemm(datapath, problem.view(), {.threads = threads}));
  };
}

}  // namespace wavemma::bench
