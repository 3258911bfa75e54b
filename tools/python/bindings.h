// What the parts of the extension `wavemma._core` share. It is private to the package: arrays cross as codes, and
// reports as JSON.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "wavemma/io/operands/tensor_conversion.h"
#include "wavemma/validation/problem/gemm_problem.h"
#include "wavemma/validation/problem/gemm_settings.h"

namespace wavemma {

namespace nb = nanobind;

/// A format's name, and a row-major array with one of its codes in each entry.
using GivenCodes = std::pair<std::string, nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>;
using ReturnedCodes = std::pair<std::string_view, nb::ndarray<nb::numpy>>;
using GivenOperands = std::map<std::string, GivenCodes>;

using Progress = std::function<bool(double)>;

/// These copy, so that other threads may change the arrays during a computation.
[[nodiscard]] Tensor to_tensor(const GivenCodes& codes);
[[nodiscard]] OperandTensors to_tensors(const GivenOperands& operands);
[[nodiscard]] ReturnedCodes to_codes(Tensor tensor);

/// `{"grade", "notes"}`.
[[nodiscard]] std::string evidence_text(const Evidence& evidence);

/// The keyword arguments of one call, and the notes that it leaves.
struct Request : GemmSettings {
  std::string target;
  std::optional<std::string> instruction;
  std::optional<int> wave;
  std::string modifiers;
  std::string mode;
  std::optional<std::string> arithmetic;
  std::optional<std::string> a_format;
  std::optional<std::string> b_format;
  std::optional<std::string> scale_a_format;
  std::optional<std::string> scale_b_format;

  bool infers_instruction = false;  ///< The usual one is then only the first to be tried, and needs no note.
  std::vector<std::string> notes;

  [[nodiscard]] Front front(const Progress& progress = {});
  [[nodiscard]] GemmOptions options();
  /// The named instruction, with the formats that the keywords choose.
  [[nodiscard]] OperandFormats formats();
  [[nodiscard]] Operation operation() { return formats().operation(); }
  [[nodiscard]] Datapath datapath(const Operation& operation) const;
  /// Converts the operands. Returns the operation with the formats that they chose.
  [[nodiscard]] Operation convert(OperandTensors& operands, const Progress& progress = {});
  /// Without a named instruction it takes the usual one, with a note.
  [[nodiscard]] GemmProblem problem(OperandTensors operands, const Progress& progress);
};

/// Runs `work` without the GIL. The Progress that it receives cancels it if a signal's handler raises an exception, as
/// that of Ctrl-C does; that exception is then the call's.
void run_interruptibly(const std::function<void(const Progress&)>& work);

/// Poses the GEMM and hands it to `work`, both in run_interruptibly.
void with_problem(Request& request, const GivenOperands& given, const std::function<void(GemmProblem&)>& work);

void bind_request(nb::module_& core);
void bind_instructions(nb::module_& core);
void bind_gemm(nb::module_& core);
void bind_judging(nb::module_& core);
void bind_launch(nb::module_& core);

}  // namespace wavemma
