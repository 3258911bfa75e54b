#pragma once

namespace wavemma::bench {

/// Registers the benchmarks of quantizers and of `compare`.
void add_conversions();

}  // namespace wavemma::bench
