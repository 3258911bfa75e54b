#pragma once

namespace wavemma::bench {

/// Registers the benchmarks of whole kernels, if they can be run here. Those of Triton's need the reference data.
void add_launches();

}  // namespace wavemma::bench
