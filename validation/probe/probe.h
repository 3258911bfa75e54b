// What a GEMM kernel really computes, found by running it on designed inputs. See docs/probe.md.
//
//     const ProbeReport report = probe_gemm({.like = {.a = a, .b = b}, .run = my_kernel}, {.target = "gfx942"});
//
// Nothing is reported as found until it has predicted the kernel's output on data that played no part in finding it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "wavemma/sim/gemm/block_scales.h"
#include "wavemma/sim/gemm/request.h"
#include "wavemma/support/json.h"

namespace wavemma {

/// A dense GEMM of one size, without C.
struct BlackBox {
  /// A and B, and the scales that it takes. Only their formats and shapes are read.
  GemmOperands like;
  /// Gets row-major operands like those, and returns D, always in one format.
  std::function<Matrix(const GemmOperands&)> run;
  /// If not empty, it is asked after the first run for the mnemonic to try first.
  std::function<std::string()> likely_instruction;
};

/// One product in an output.
struct MapTerm {
  static constexpr std::int32_t kNone = -1;

  /// Row-major positions in A, B, scale_a and scale_b; kNone for a scale that is not applied.
  std::array<std::int32_t, 4> entries{kNone, kNone, kNone, kNone};
  float weight = 1;  ///< 2 if it is added twice.
};

struct OutputTerms {
  Cell cell;
  std::vector<MapTerm> terms;  ///< By their position in B.
};

/// Which elements meet in each output.
struct ProductMap {
  GemmOperands like;  ///< Without data.
  LineScales blocks;
  std::vector<Cell> wrong;  ///< The outputs that are not those of A x B, in row-major order.
  /// Those of them whose terms are known. Of a large D only the first are examined.
  std::vector<OutputTerms> known;
  Index examined = 0;
  Index not_zero = 0;  ///< The outputs that are not zero when A and B are.
  /// It is A x B for some values only, so no output is a sum of terms. `wrong` has those of one run.
  bool depends_on_values = false;

  /// The term of A x B.
  [[nodiscard]] MapTerm expected(Cell cell, Index k) const;
  /// Nothing if they are not known. Throws Error unless D has this element.
  [[nodiscard]] std::optional<std::vector<MapTerm>> terms_of(Cell cell) const;
};

/// Either one step, which adds the products of some k at once, or its terms added from left to right.
struct SumTree {
  std::vector<Index> ks;
  std::vector<SumTree> terms;  ///< The first is a step.
};

enum class ProbeVerdict {
  kReproduced,   ///< `gemm` gives its bits.
  kCannotTell,   ///< It computes A x B, but no options for `gemm` were found that give its bits.
  kOtherMap,     ///< It computes something else, and the terms of every wrong output that was examined are known.
  kUnexplained,  ///< It computes something else.
};

/// `reproduced`, `cannot-tell`, `other-map` or `unexplained`.
[[nodiscard]] std::string_view name_of(ProbeVerdict verdict);

/// How to get a kernel's bits from `gemm`.
struct Reproduction {
  Datapath datapath;
  GemmOptions options;
};

struct ProbeReport {
  ProbeVerdict verdict = ProbeVerdict::kUnexplained;
  ProductMap map;
  /// As measured in D's first row, or in its first column if that is longer. Only a reproduction confirms it.
  std::optional<SumTree> order;
  std::optional<Reproduction> reproduction;
  std::vector<Setting> gemm_options;      ///< The same for a front, with the target and the instruction.
  std::vector<std::string> observations;  ///< A sentence each.
  Index runs = 0;
};

/// The request names the target. It may name the instruction, its arithmetic, the scale block and the threads. Throws
/// Error for operands that make no GEMM and for a D of another shape; what `run` throws passes through.
[[nodiscard]] ProbeReport probe_gemm(const BlackBox& kernel, const GemmRequest& request, const Progress& progress = {});

/// A few lines for a person, wrapped to 100 columns.
[[nodiscard]] std::string to_string(const ProbeReport& report, OptionStyle style = OptionStyle::kFlags);
[[nodiscard]] Json probe_json(const ProbeReport& report);
/// An array with each term's `a`, `b`, scales and `weight`; null if they are not known.
[[nodiscard]] Json terms_json(const ProductMap& map, Cell cell);
/// A line for each term.
[[nodiscard]] std::string terms_text(const ProductMap& map, Cell cell);

}  // namespace wavemma
