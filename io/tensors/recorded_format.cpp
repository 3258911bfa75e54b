#include "wavemma/io/tensors/recorded_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "wavemma/support/error.h"
#include "wavemma/support/json_limits.h"
#include "wavemma/support/sha256.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// The `tensors` of the golden set in the folder. Any other program's manifest.json gives none.
nlohmann::json golden_records(const std::filesystem::path& folder) try {
  constexpr std::int64_t kLargestManifest = 16 << 20;
  const std::filesystem::path path = folder / "manifest.json";
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return {};
  const std::string text = read_text_file(path.string(), kLargestManifest);
  check_json(text);
  nlohmann::json manifest = nlohmann::json::parse(text);
  return manifest.is_object() && manifest["format"] == "wavemma-golden" ? manifest["tensors"] : nlohmann::json();
} catch (const Error&) {
  return {};
}

}  // namespace

void apply_recorded_format(const InputFile& file, std::string_view format_name, Tensor& codes) {
  const auto formats = all_formats();
  const auto format = std::ranges::find(formats, format_name, &Format::name);
  if (format == formats.end() || *codes.format != code_format(**format)) {
    file.fail(fmt::format("its recorded format '{}' is not one whose codes go in {}", excerpt(format_name),
                          codes.format->name));
  }
  codes.format = *format;
  codes.untyped = false;
  check_tensor(codes, file.name());
}

void apply_golden_format(const InputFile& file, std::string_view member, Tensor& tensor) {
  if (*tensor.format != kU8 && *tensor.format != kU16) return;
  const std::filesystem::path path(file.name());
  nlohmann::json records = golden_records(path.parent_path());
  for (const auto& item : records.items()) {
    nlohmann::json& record = item.value();
    if (!record.is_object() || record["file"] != path.filename().string() || !record["format"].is_string()) continue;
    if ((member.empty() || item.key() == member) && record["sha256"] == sha256(tensor.bytes)) {
      return apply_recorded_format(file, record["format"].get<std::string>(), tensor);
    }
  }
}

}  // namespace wavemma
