#include "wavemma/io/tensors/shards.h"

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "wavemma/io/tensors/safetensors.h"
#include "wavemma/support/json_limits.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

nlohmann::json read_weight_map(InputFile& index) {
  constexpr std::int64_t kLargestIndex = 100'000'000;
  const std::string text = index.read_text(kLargestIndex);
  if (const auto fault = find_json_fault(text, /*allow_comments=*/false, {.nesting = 8, .keys = kLargestIndex})) {
    index.fail("this is not the JSON of a checkpoint's index: " + fault->cause);
  }
  nlohmann::json document = nlohmann::json::parse(text);
  if (!document.is_object() || !document["weight_map"].is_object()) {
    index.fail("the index of a sharded checkpoint has a 'weight_map' from tensors to files, and this has none");
  }
  return std::move(document["weight_map"]);
}

std::string shard_path(const InputFile& index, const std::string& shard) {
  return std::filesystem::path(index.name()).replace_filename(shard).string();
}

}  // namespace

Tensor read_sharded_safetensors(InputFile& index, const ChooseMember& choose) {
  const nlohmann::json shards = read_weight_map(index);
  std::vector<std::string> names;
  for (const auto& item : shards.items()) names.push_back(item.key());
  const std::string name = choose(names);

  const std::string shard = shards.at(name).is_string() ? shards.at(name).get<std::string>() : "";
  if (!shard.ends_with(".safetensors") || shard.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    index.fail(fmt::format("{} must be in a .safetensors file beside the index, not in {}", member_label(name),
                           excerpt(shards.at(name).dump(), 200)));
  }
  InputFile file(shard_path(index, shard));
  return read_safetensors(file, name);
}

std::set<std::string> shard_paths(InputFile& index) {
  std::set<std::string> paths;
  for (const nlohmann::json& shard : read_weight_map(index)) {
    if (shard.is_string()) paths.insert(shard_path(index, shard.get<std::string>()));
  }
  return paths;
}

}  // namespace wavemma
