// Fitting arithmetic models to the results that a GPU returned. See docs/fit.md.
//
//     CaptureStore captures;
//     captures.add_file("captures.jsonl");
//     const FitResult result = fit(captures);
//     if (const auto model = fitted_model(result)) use(Datapath(operation, *model));
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wavemma/sim/arithmetic/parameters.h"
#include "wavemma/validation/fit/captures.h"

namespace wavemma {

/// The values of one parameter among the models that fit.
struct ParameterRange {
  const ModelParameter* parameter = nullptr;
  std::vector<int> values;
  bool open = false;  ///< Another value than the chosen one gives other results on some input.
};

/// The models of one algorithm that fit. Not every combination of the values need do so.
struct AlgorithmRange {
  StepAlgorithm algorithm;
  std::vector<ParameterRange> parameters;
  bool differs = false;  ///< One of them gives other results than the chosen model on some input.
};

struct FailingCase {
  std::string place;
  std::string id;
  std::string difference;  ///< The first wrong output, in words.
};

/// What was found for one kind of instruction.
struct KindFit {
  /// The simplest model that reproduces every case; if none does, the nearest. It lists the instructions.
  Arithmetic model;
  std::int64_t cases = 0;
  std::int64_t outputs = 0;
  std::int64_t sampled_outputs = 0;  ///< Those that the other models were tried on.
  bool from_device = false;          ///< Every case is.
  bool nan_bits_match = true;        ///< If not, the model gives a NaN where one was recorded, but another.

  std::vector<AlgorithmRange> ranges;  ///< The model's own algorithm first. Empty if no model fits.
  std::vector<Case> deciding_cases;    ///< Inputs whose results would close what is open.

  std::vector<FailingCase> failing_cases;  ///< The first thousand.
  std::int64_t failing_count = 0;
  std::int64_t failing_outputs = 0;

  [[nodiscard]] bool fits() const { return failing_cases.empty(); }
  /// The names of the open parameters, after `algorithm` if that is open too.
  [[nodiscard]] std::vector<std::string_view> open() const;
};

struct FitResult {
  std::vector<KindFit> kinds;
  /// Cases that were not used, because it is unknown which operands silicon reads for them.
  std::int64_t left_out = 0;

  [[nodiscard]] bool fits() const;
};

struct FitOptions {
  int threads = 0;  ///< 0 for one per CPU.
  /// Called on the calling thread with the share that is done.
  std::function<void(double)> progress;
};

/// Finds a model for each kind of instruction. A kind that no one model fits is divided by instruction and formats.
/// The result does not depend on the catalogue's models. Throws Error if a case cannot run or has no `d`, or none can
/// be used.
[[nodiscard]] FitResult fit(const CaptureStore& captures, const FitOptions& options = {});
[[nodiscard]] FitResult fit(std::span<const Capture> captures, const FitOptions& options = {});

/// The model of the only kind, or a set with one for each kind that has one. Nothing if none has.
[[nodiscard]] std::optional<Arithmetic> fitted_model(const FitResult& result);

}  // namespace wavemma
