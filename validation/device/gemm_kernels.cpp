#include "wavemma/validation/gemm_kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <string>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/layouts/sparsity.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

GemmKernel tiled(std::string_view name, std::string_view instruction, std::string_view modifiers = {}) {
  return {.name = name,
          .file = "tiled_gemm.hip",
          .instruction_set = &kRdna4,
          .instruction = instruction,
          .modifiers = modifiers,
          .schedule = {.k_order = "8"},
          .workgroup = 128,
          .tile = {128, 128, 32}};
}

template <class Entry>
const Entry& find_named(std::span<const Entry> entries, std::string_view name, std::string_view what) {
  std::vector<std::string_view> names;
  for (const Entry& entry : entries) {
    if (entry.name == name) return entry;
    names.push_back(entry.name);
  }
  throw Error(fmt::format("unknown {} '{}'; there are {}", what, name, fmt::join(names, ", ")));
}

void check_size(const GemmKernel& kernel, const GemmSize& size) {
  const auto [m, n, k] = size;
  const GemmSize& tile = kernel.tile;
  if (std::min({m, n, k}) <= 0 || m % tile.m != 0 || n % tile.n != 0 || k % tile.k != 0) {
    throw Error(fmt::format("{} cannot take M x N x K = {}x{}x{}; the sizes must be positive multiples of {}x{}x{}",
                            kernel.name, m, n, k, tile.m, tile.n, tile.k));
  }
  if (std::max({m * k, n * k, m * n}) > std::numeric_limits<std::int32_t>::max()) {
    throw Error(fmt::format("{} cannot take M x N x K = {}x{}x{}; each matrix must have fewer than 2^31 entries",
                            kernel.name, m, n, k));
  }
}

}  // namespace

std::vector<std::byte> packed_codes(const MatrixView& matrix) {
  const int width = matrix.format->width();
  std::vector<std::byte> codes = Matrix(matrix).release();
  if (width >= 8) return codes;
  std::vector<std::byte> bytes((codes.size() * width + 7) / 8);
  for (std::size_t i = 0; i < codes.size(); ++i) bytes[i * width / 8] |= codes[i] << (i * width % 8);
  return bytes;
}

HipSource kernel_source(std::string_view file) {
  const EmbeddedFile& found = find_named(kernel_files(), file, "kernel file");
  return {.name = std::string(file), .text = std::string(found.text), .headers = kernel_files()};
}

bool GemmKernel::runs_on(const Target& target) const {
  return target.instruction_set == instruction_set &&
         std::ranges::count(instructions_of(target), instruction, &Instruction::mnemonic) != 0;
}

Operation GemmKernel::operation(const Target& target) const {
  return find_operation(target.name, instruction, {.modifiers = std::string(modifiers)});
}

std::span<const GemmKernel> gemm_kernels() {
  static const std::vector<GemmKernel> table{
      {.name = "mfma_gemm",
       .file = "mfma_gemm.hip",
       .instruction_set = &kCdna3,
       .instruction = "v_mfma_f32_16x16x16_f16",
       .workgroup = 256,
       .tile = {32, 32, 16}},
      {.name = "wmma_gemm",
       .file = "wmma_gemm.hip",
       .instruction_set = &kRdna3,
       .instruction = "v_wmma_f32_16x16x16_f16",
       .workgroup = 128,
       .tile = {32, 32, 16}},
      tiled("tiled_gemm_f16", "v_wmma_f32_16x16x16_f16"),
      tiled("tiled_gemm_bf16", "v_wmma_f32_16x16x16_bf16"),
      tiled("tiled_gemm_fp8", "v_wmma_f32_16x16x16_fp8_fp8"),
      tiled("tiled_gemm_i8", "v_wmma_i32_16x16x16_iu8", "neg_lo:[1,1,0]"),
      {.name = "padded_gemm",
       .file = "skinny_gemm.hip",
       .instruction_set = &kCdna3,
       .instruction = "v_mfma_f32_16x16x16_f16",
       .schedule = {.k_order = "16"},
       .workgroup = 256,
       .tile = {8, 64, 64}},
      {.name = "vdmfma_gemm",
       .file = "skinny_gemm.hip",
       .instruction_set = &kCdna3,
       .instruction = "VDMFMA_F32_8x16x64x2_F16",
       .schedule = {.collapse = Collapse::kHoisted},
       .workgroup = 256,
       .tile = {8, 64, 64}},
      {.name = "sparse_gemm",
       .file = "sparse_gemm.hip",
       .instruction_set = &kCdna3,
       .instruction = "v_smfmac_f32_16x16x32_f16",
       .workgroup = 256,
       .tile = {32, 32, 32}},
      {.name = "mxfp4_gemm_gfx950",
       .file = "mxfp4_gemm_gfx950.hip",
       .instruction_set = &kCdna4,
       .instruction = "v_mfma_scale_f32_16x16x128_f8f6f4",
       .modifiers = "cbsz:4 blgp:4",
       .workgroup = 256,
       .tile = {32, 32, 128}},
      {.name = "mxfp4_gemm_gfx1250",
       .file = "mxfp4_gemm_gfx1250.hip",
       .instruction_set = &kCdna5,
       .instruction = "v_wmma_scale_f32_16x16x128_f8f6f4",
       .modifiers = "matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_FP4",
       .workgroup = 128,
       .tile = {64, 64, 128}},
  };
  return table;
}

const GemmKernel& find_gemm_kernel(std::string_view name) { return find_named(gemm_kernels(), name, "GEMM kernel"); }

std::vector<KernelArgument> GemmCall::arguments() {
  std::vector<KernelArgument> list;
  list.reserve(inputs.size() + 3);
  for (const std::vector<std::byte>& input : inputs) list.push_back(input_buffer(input));
  list.push_back({.kind = KernelArgument::Kind::kOutput, .memory = d.bytes(), .format = &d.format()});
  list.push_back(i32_argument(n));
  list.push_back(i32_argument(k));
  return list;
}

GemmCall make_gemm_call(const GemmKernel& kernel, const GemmOperands& operands) {
  const Operation operation = kernel.operation(representative_of(kernel.instruction_set));
  // Asking for no elements leaves only the checks of formats, shapes and codes.
  (void)gemm_cells(operation, operands, {}, {.schedule = kernel.schedule});
  const GemmSize size{operands.a.rows, operands.b.cols, operands.b.rows};
  check_size(kernel, size);
  if (operands.c.present()) throw Error(fmt::format("{} takes no C", kernel.name));

  GemmCall call{.inputs = {packed_codes(operands.a), packed_codes(operands.b.transposed())},
                .d = Matrix(operation.format(Operand::kD), size.m, size.n),
                .n = static_cast<std::int32_t>(size.n),
                .k = static_cast<std::int32_t>(size.k),
                .grid = {size.n / kernel.tile.n, size.m / kernel.tile.m},
                .block = {kernel.workgroup}};
  if (operands.index.present()) {
    call.inputs.push_back(packed_codes(operands.index.as(kU2)));
  } else if (operation.register_count(Operand::kIndex) > 0) {
    const SparseMatrix a = compress_2_4(operands.a);
    call.inputs.front() = packed_codes(a.values);
    call.inputs.push_back(packed_codes(a.index));
  }
  if (operation.scale_a != nullptr) {
    if (!operands.scale_a.present() || !operands.scale_b.present()) {
      throw Error(fmt::format("{} needs the scales of both A and B", kernel.name));
    }
    call.inputs.push_back(packed_codes(operands.scale_a));
    call.inputs.push_back(packed_codes(operands.scale_b.transposed()));
  }
  return call;
}

}  // namespace wavemma
