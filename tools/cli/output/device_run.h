// Running on a GPU what `device` chose to check, and reporting it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/output/printing.h"
#include "tools/cli/usage/command_line.h"
#include "wavemma/io/case_file.h"
#include "wavemma/io/files/spool.h"
#include "wavemma/validation/device/gpu.h"
#include "wavemma/validation/device/probe_set.h"

namespace wavemma {

struct DeviceWork {
  std::vector<Operation> operations;  ///< No two are the same.
  /// From `--cases`, a list for each operation; without it, none. A record is a line's number, a space and its text.
  std::vector<Spool::List> cases;
  Spool spool;
  std::vector<std::string> gemms;
};

[[nodiscard]] Json device_json(const GpuInfo& info);

/// `v_wmma_f16_16x16x16_f16 neg_lo:[1,0,0] (wave 64, fp16_ovfl:1)`.
[[nodiscard]] std::string probe_label(const Operation& operation);

/// An object with `instruction`, `wave`, `modifiers` and `mode`, and its `kernel` or the `reason` that it has none.
[[nodiscard]] Json probe_json(const Operation& operation);

enum class SavedCases { kAll, kDifferences };

struct DeviceSettings {
  int count = 4;
  std::uint64_t seed = 0;
  const Arithmetic* model = nullptr;
  std::optional<std::string> output;
  SavedCases saved = SavedCases::kAll;
  std::optional<OutputFormat> format;

  [[nodiscard]] bool json() const { return format == OutputFormat::kJson; }
};

/// Prints a report, and saves the cases. If the runtime fails midway, those that it returned until then are saved.
[[nodiscard]] Exit run_on_device(const DeviceSettings& settings, Gpu& gpu, const ProbeSet& probes,
                                 const DeviceWork& work);

}  // namespace wavemma
