// What a diagnosis has to go on: the user's GEMM, the output, a sample of it, and its noise.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <span>
#include <vector>

#include "wavemma/sim/gemm/weights.h"
#include "wavemma/validation/diagnose/dataflow.h"
#include "wavemma/validation/diagnose/decoder.h"
#include "wavemma/validation/diagnose/grid.h"

namespace wavemma::diagnosis {

struct Summation;

/// An element, computed in f64.
struct Estimate {
  double value = 0;
  double size = 0;          ///< What rounding errors grow with: the largest partial sum, plus the norm of the terms.
  double product_size = 0;  ///< The same without C.
  double finite_size = 0;   ///< If the value is not finite: the sum of the magnitudes of the terms with finite factors.
};

/// From about 1024 cubed on, the time of one GEMM is felt.
inline constexpr double kLargeProducts = 1 << 30;

/// An operand that the user holds as a view, whose entries do not follow each other in memory.
struct ViewedMemory {
  Operand operand;
  std::vector<Index> strides;  ///< In entries.
  MatrixView memory;           ///< What a kernel finds for this batch, if it takes the view for dense and row-major.
};

/// What is known of the arrays that the operands were made from.
struct Origins {
  std::array<MatrixView, 2> unrounded;  ///< A and B before they were rounded to operands, or absent.
  std::vector<ViewedMemory> views;
  const Target* target = nullptr;  ///< The kernel's, if that is not the instruction's.
  QuantizedWeights weights;        ///< What B was dequantized from, if it was. Its rows are B's columns.
};

/// The distance to the format's next value, away from zero.
[[nodiscard]] inline double step_at(const Format& format, double value) {
  if (format.is_integer()) return 1;
  const auto power_of_two = [](int exponent) {
    return std::bit_cast<double>(static_cast<Code>(exponent + kF64.bias) << kF64.fraction_bits);
  };
  const auto binade = std::bit_cast<double>(std::bit_cast<Code>(value) & kF64.infinity());
  return std::max(binade, power_of_two(format.min_exponent())) * power_of_two(-format.fraction_bits);
}

class GemmTest {
 public:
  /// Throws Error for what gemm refuses.
  GemmTest(Datapath given_datapath, const GemmOperands& given_operands, const MatrixView& output,
           GemmOptions given_options, Origins given_origins = {});
  GemmTest(const GemmTest&) = delete;
  GemmTest& operator=(const GemmTest&) = delete;
  ~GemmTest() = default;

  [[nodiscard]] const Instruction& instruction() const { return *datapath.operation.instruction; }
  /// The instruction's operand that takes this side.
  [[nodiscard]] Operand operand_of(int side) const;
  /// How many of the side's lines one instruction takes.
  [[nodiscard]] Index tile(int side) const;
  [[nodiscard]] const Format& output_format() const;
  /// Whether D is a sum of integers, which is never rounded.
  [[nodiscard]] bool sums_integers() const { return instruction().c->is_integer() && !intended.float_scales; }
  /// The coarser of the output's type and D's format.
  [[nodiscard]] const Format* typed_precision() const;
  /// Whether the output's values are coarser than that.
  [[nodiscard]] bool looks_narrowed() const { return *got_precision != *typed_precision(); }
  [[nodiscard]] double products() const {
    return static_cast<double>(got.rows * got.cols) * static_cast<double>(intended.k);
  }
  /// A large problem's search must stay below the time of its GEMM. A small one's may take a second.
  [[nodiscard]] bool is_large() const { return products() > kLargeProducts; }
  /// What the user's epilogue multiplies C by.
  [[nodiscard]] double c_weight() const;

  [[nodiscard]] double got_at(Cell cell) const { return got_decoder_(got.at(cell.row, cell.col)); }
  /// How far from the estimate the element may lie, for a candidate to stay in the search: rounding in the sum, and one
  /// step of the output's format.
  [[nodiscard]] double tolerance(double got_value, double size) const {
    return noise * size + underflow_ + step_at(*got_precision, got_value);
  }
  [[nodiscard]] bool agrees(double got_value, const Estimate& estimate) const;
  /// Whether the element holds zero, C, or a value that fills much of the output.
  [[nodiscard]] bool is_unwritten(Cell cell) const;

  /// Replaces `noise` and `usual_noise`, and with them perhaps `is_flat`.
  void set_noise(double most, double usual);
  /// Searches from now on see only these elements, and a new sample of them. Its lines must ascend.
  void set_scope(Grid grid);
  [[nodiscard]] const Grid& scope() const { return scope_; }
  [[nodiscard]] bool is_in_scope(Cell cell) const;
  [[nodiscard]] bool sees_all() const { return scope_.size() == got.rows * got.cols; }

  /// Puts elements at the front of the sample, where they are tried first.
  void add_to_sample(std::span<const Cell> cells);
  /// Calls the options' `progress`. Throws Cancelled if that says so.
  void report_progress(double done) const;

  Datapath datapath;
  GemmOptions options;
  MatrixView got;
  Evidence evidence;
  GemmOperands operands;
  Origins origins;
  Dataflow intended;                ///< Without mistakes.
  std::array<Loader, 2> unrounded;  ///< Absent where no value was rounded.

  std::vector<Cell> sample;
  /// The coarsest format that holds the output's values. It helps to find a mistake, but never excuses one.
  const Format* got_precision;
  double wide_noise;   ///< The rounding error of a sum in f32, or f64 for f64 data, over its size.
  double noise;        ///< The same, or the most that the model's own reaches, if that is more.
  double usual_noise;  ///< The same, or the root mean square of the model's own.
  double chain_noise;  ///< As `noise`, but without the rounding of any 16-bit parts that are named.
  /// The sample's elements differ from each other by little more than rounding. Moving values about then changes
  /// nothing that shows, so all such mistakes fit or none does.
  bool is_flat = false;

 private:
  [[nodiscard]] bool agrees_with_special(double got_value, const Estimate& estimate) const;
  [[nodiscard]] bool agrees_by_integer_overflow(double got_value, const Estimate& estimate) const;
  [[nodiscard]] Loader loader_along_k(const MatrixView& lines);
  void take_float_scales();
  void calibrate(const Summation& summation);
  void judge_flatness();
  void study_sample();

  Grid scope_;
  Decoder got_decoder_;
  std::deque<Matrix> copies_;
  double underflow_ = 0;
  double filler_ = 0;
};

}  // namespace wavemma::diagnosis
