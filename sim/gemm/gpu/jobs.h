// What the library asks of the GPU module. Every pointer here, formats included, is to the GPU's memory.
#pragma once

#include <cstdint>

#include "wavemma/layouts/matrix.h"
#include "wavemma/sim/arithmetic/step_rules.h"
#include "wavemma/sim/gemm/element_rules.h"
#include "wavemma/sim/gemm/gpu/fast_form.h"

namespace wavemma::gpu {

/// One product of a batch. A *line* is a row of A or a column of B, and the factors and scales have a row for each.
struct Product {
  MatrixView a;
  MatrixView b;
  MatrixView c;
  MatrixView index;
  MatrixView scale_a;
  MatrixView scale_b;
};

/// The same rows and columns of some products. Outputs are numbered by product, then row, then column.
struct Outputs {
  const Product* products = nullptr;
  const Index* rows = nullptr;
  const Index* cols = nullptr;
  int product_count = 0;
  int row_count = 0;
  int col_count = 0;

  [[nodiscard]] constexpr int count() const { return product_count * row_count * col_count; }
};

/// A code for each output, in a word of 32 bits, or of 64 if `wide`. Without words, all codes are 0.
struct SumView {
  void* words = nullptr;
  const Format* format = nullptr;
  bool wide = false;
};

/// What kernels find that the library has to refuse.
enum Fault : std::uint32_t { kWideCode = 1, kNanInD = 2 };

/// Consecutive instructions of a pass.
struct RunJob {
  Outputs outputs;
  SumView in;
  SumView out;

  StepRules rules;
  const Format* a = nullptr;
  const Format* b = nullptr;
  const Format* scale_a = nullptr;
  const Format* scale_b = nullptr;
  int scale_block = 0;
  int products = 0;  ///< Of one instruction.
  int step_length = 0;
  int instructions = 0;
  bool sparse = false;
  const Index* a_k = nullptr;
  const Index* b_k = nullptr;
  const Index* scale_blocks = nullptr;

  FastForm form;
  std::uint32_t* fault = nullptr;

  [[nodiscard]] constexpr int slots() const { return instructions * form.instruction_slots; }
};

/// Where a matrix of float scales has the scale of a line, at one k.
struct ScalePlace {
  Index block_lines = 1;
  Index column = 0;
};

/// The arithmetic around the instructions, which takes each output alone.
struct ElementJob {
  enum class Kind {
    kStart,    ///< out = C, in out's format, or `empty` without `reads_c`.
    kAdd,      ///< out = x + y, in out's format.
    kPromote,  ///< out = x + y times its scales.
    kRound,    ///< out = x, rounded to `format`.
    kFinish,   ///< D = x, after the epilogue.
  };

  Kind kind = Kind::kStart;
  Outputs outputs;
  SumView x;
  SumView y;
  SumView out;
  bool reads_c = false;
  Code empty = 0;
  const Format* format = nullptr;

  ScaleRule scale_rule;
  ScalePlace scale_a;
  ScalePlace scale_b;

  EpilogueRule epilogue;
  /// Output (i, j) of product p is entry p * product_stride + row_places[i] * row_stride + j * col_stride of `d`.
  std::byte* d = nullptr;
  const Index* row_places = nullptr;
  Index product_stride = 0;
  Index row_stride = 0;
  Index col_stride = 0;
  std::uint32_t* fault = nullptr;
};

}  // namespace wavemma::gpu
