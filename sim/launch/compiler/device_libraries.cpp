#include "wavemma/sim/launch/compiler/device_libraries.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "wavemma/sim/launch/compiler/files.h"
#include "wavemma/sim/launch/compiler/scanning.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLibrariesVariable = "WAVEMMA_DEVICE_LIBS";

std::optional<fs::path> first_with_libraries(const std::vector<fs::path>& folders) {
  const auto found = std::ranges::find_if(folders, [](const fs::path& each) { return is_present(each / "ocml.bc"); });
  return found == folders.end() ? std::nullopt : std::optional(fs::absolute(*found));
}

std::optional<fs::path> libraries_of_rocm(const fs::path& rocm) {
  if (rocm.empty()) return std::nullopt;
  std::vector folders{rocm / "amdgcn/bitcode", rocm / "lib/amdgcn/bitcode", rocm / "lib/llvm/amdgcn/bitcode"};
  for (const fs::path& clang : entries_of(rocm / "lib/llvm/lib/clang")) folders.push_back(clang / "lib/amdgcn/bitcode");
  return first_with_libraries(folders);
}

std::optional<fs::path> libraries_of_debian() {
  std::vector<fs::path> folders;
  for (const fs::path& folder : entries_of("/usr/lib")) {
    const std::string name = folder.filename();
    if (name.ends_with("-linux-gnu")) folders.push_back(folder / "amdgcn/bitcode");
    if (!name.starts_with("llvm-")) continue;
    for (const fs::path& clang : entries_of(folder / "lib/clang")) folders.push_back(clang / "amdgcn/bitcode");
  }
  return first_with_libraries(folders);
}

/// The control with the highest version that is not above `wanted`. The libraries ask only for the features that they
/// know, and a later chip or ABI keeps those. Read as hex, versions such as 908, 90a and 1030 are in order.
std::string nearest_control(const fs::path& folder, std::string_view prefix, std::string_view wanted) {
  std::string nearest;
  std::uint64_t highest = 0;
  for (const fs::path& file : entries_of(folder)) {
    const std::string stem = file.stem();
    const std::uint64_t version = parse_hex(text_after(stem, prefix, "")).value_or(0);
    if (version <= highest || version > parse_hex(wanted).value_or(0)) continue;
    highest = version;
    nearest = stem;
  }
  return nearest;
}

}  // namespace

// In the driver's order, and by its rules. Later versions of the libraries have dropped some of these files.
std::vector<fs::path> device_library_files(const CodeTarget& target, const HipOptions& options) {
  const std::optional<fs::path> folder = find_device_libraries(options.rocm);
  if (!folder) return {};
  const auto is_on = [&](std::string_view name, bool usually = false) {
    return last_switch(options.flags, fmt::format("-f{}", name), fmt::format("-fno-{}", name)).value_or(usually);
  };
  const auto control = [](std::string_view name, bool on) {
    return fmt::format("oclc_{}_{}", name, on ? "on" : "off");
  };
  const std::vector<std::string> stems{
      "hip",
      "ocml",
      "ockl",
      control("daz_opt", is_on("gpu-flush-denormals-to-zero", is_on("cuda-flush-denormals-to-zero"))),
      control("unsafe_math", is_on("fast-math") || is_on("unsafe-math-optimizations")),
      control("finite_only", is_on("fast-math") || is_on("finite-math-only")),
      control("correctly_rounded_sqrt", is_on("hip-fp32-correctly-rounded-divide-sqrt", true)),
      control("wavefrontsize64", target.wave == 64),
      nearest_control(*folder, "oclc_isa_version_", text_after(target.processor, "gfx", ":")),
      nearest_control(*folder, "oclc_abi_version_", fmt::format("{}00", target.code_object_version))};
  std::vector<fs::path> files;
  for (const std::string& stem : stems) {
    if (fs::path file = *folder / (stem + ".bc"); is_present(file)) files.push_back(std::move(file));
  }
  return files;
}

std::optional<fs::path> find_device_libraries(const std::string& rocm) {
  if (std::optional<fs::path> folder = libraries_of_rocm(rocm)) return folder;
  if (!environment(kLibrariesVariable).empty()) return first_with_libraries({environment(kLibrariesVariable)});
  if (std::optional<fs::path> folder = libraries_of_rocm(environment("ROCM_PATH"))) return folder;
  if (std::optional<fs::path> folder = libraries_of_rocm("/opt/rocm")) return folder;
  return libraries_of_debian();
}

Flags device_library_flags(const CodeTarget& target, const HipOptions& options) {
  Flags flags;
  for (const fs::path& file : device_library_files(target, options)) {
    flags.insert(flags.end(), {"-Xclang", "-mlink-builtin-bitcode", "-Xclang", file.string()});
  }
  return flags;
}

Flags add_device_libraries(CodeRecipe& recipe, const CodeTarget& target, const HipOptions& options) {
  Flags flags = device_library_flags(target, options);
  for (const std::string& flag : flags) {
    if (flag.ends_with(".bc")) recipe.context.push_back(stamp_of(flag).value_or(FileStamp()).identity);
  }
  return flags;
}

void diagnose_device_libraries(std::string_view message, std::string_view name, const HipOptions& options) {
  for (const std::string_view line : split(message, '\n')) {
    const std::string_view symbol = text_after(text_after(line, "error: undefined ", ""), "symbol: ", "");
    if (!symbol.starts_with("__ocml_") && !symbol.starts_with("__ockl_") && !symbol.starts_with("__oclc_") &&
        symbol != "__printf_alloc") {
      continue;
    }
    if (const std::optional<fs::path> folder = find_device_libraries(options.rocm)) {
      throw MissingPart(
          fmt::format("{} needs {}, which the device libraries in {} lack. Set {} to a complete, recent set", name,
                      symbol, folder->string(), kLibrariesVariable));
    }
    const std::string_view chosen = environment(kLibrariesVariable);
    throw MissingPart(
        fmt::format("{} needs {} from ROCm's device libraries, which are not {}. Install them (Debian's package is "
                    "rocm-device-libs), or set {} to the folder that holds ocml.bc",
                    name, symbol, chosen.empty() ? "installed" : fmt::format("in '{}'", chosen), kLibrariesVariable));
  }
}

}  // namespace wavemma
