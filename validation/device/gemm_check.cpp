#include "wavemma/validation/device/gemm_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/support/error.h"
#include "wavemma/support/sha256.h"
#include "wavemma/validation/gemm_kernels.h"

namespace wavemma {
namespace {

const GemmKernel& kernel_for(const Target& target, const std::string& name) {
  const GemmKernel& kernel = find_gemm_kernel(name);
  if (!kernel.runs_on(target)) throw Error(fmt::format("{} does not run on {}", name, target.name));
  return kernel;
}

}  // namespace

std::vector<std::string> gemm_names(const Target& target) {
  std::vector<std::string> names;
  for (const GemmKernel& kernel : gemm_kernels()) {
    if (kernel.runs_on(target)) names.emplace_back(kernel.name);
  }
  return names;
}

std::string compile_gemm(const Target& target, const std::string& name, int code_object_version) {
  return compile_to_code_object(kernel_source(kernel_for(target, name).file),
                                {.target = std::string(target.name), .code_object_version = code_object_version});
}

std::string gemm_source_digest(const Target& target, const std::string& name) {
  return sha256(kernel_source(kernel_for(target, name).file).text.value());
}

Comparison cross_check_gemm(const Launcher& launcher, const Target& target, const std::string& name, std::uint64_t seed,
                            const Arithmetic* model) {
  const GemmKernel& kernel = kernel_for(target, name);
  const Operation operation = kernel.operation(target);
  const GemmOptions options{.schedule = kernel.schedule};
  const GemmSize size{2 * kernel.tile.m, 3 * kernel.tile.n, 5 * kernel.tile.k};
  GemmData data = generate_gemm(operation, size, {.seed = seed}, options);
  data.c = {};
  GemmResult expected = gemm(model != nullptr ? Datapath(operation, *model) : operation, data.view(), options);

  GemmCall call = make_gemm_call(kernel, data.view());
  std::ranges::fill(call.d.bytes(), kUnwrittenByte);
  launcher(name, call.grid, call.block, call.arguments());
  return compare(to_tensor(std::move(call.d)), to_tensor(std::move(expected.d)),
                 {.nans = nan_match_for(expected.evidence, options)});
}

}  // namespace wavemma
