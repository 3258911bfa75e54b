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
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "wavemma/validation/problem/posing.h"

namespace wavemma {

namespace nb = nanobind;

/// A format's name, and a NumPy array with one of its codes in each entry.
using GivenCodes = std::pair<std::string_view, nb::object>;
using ReturnedCodes = std::pair<std::string_view, nb::ndarray<nb::numpy>>;
using GivenArrays = std::map<std::string_view, GivenCodes>;

/// The array's own memory, with its strides. It must not outlive the call.
[[nodiscard]] Tensor borrow_tensor(const GivenCodes& codes);
/// A compact copy.
[[nodiscard]] Tensor to_tensor(const GivenCodes& codes);
[[nodiscard]] GivenOperands to_operands(const GivenArrays& arrays, Tensor (*take)(const GivenCodes&) = to_tensor);
[[nodiscard]] ReturnedCodes to_codes(Tensor tensor);

/// With the options that it mentions as keywords.
[[nodiscard]] std::string for_python(std::string_view message);
[[nodiscard]] std::string json_text(Json json);
/// What an Instruction is made from.
[[nodiscard]] std::string instruction_text(const Operation& operation);
/// `{"grade", "notes"}`.
[[nodiscard]] std::string evidence_text(const Evidence& evidence);

/// The keyword arguments of one call, and the notes that it leaves.
struct Request : GemmRequest {
  std::vector<std::string> notes;

  [[nodiscard]] Front front(const Progress& progress = {});
};

/// Runs `work` without the GIL. The Progress that it receives cancels it if a signal's handler raises an exception, as
/// that of Ctrl-C does; that exception is then the call's.
void run_interruptibly(const std::function<void(const Progress&)>& work);

/// Poses the GEMM and hands it to `work`, both in run_interruptibly.
void with_problem(Request& request, GivenOperands operands, const std::function<void(GemmProblem&)>& work);

void bind_arrays(nb::module_& core);
void bind_request(nb::module_& core);
void bind_instructions(nb::module_& core);
void bind_gemm(nb::module_& core);
void bind_quantize(nb::module_& core);
void bind_judging(nb::module_& core);
void bind_probe(nb::module_& core);
void bind_launch(nb::module_& core);

}  // namespace wavemma
