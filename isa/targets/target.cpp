#include "wavemma/isa/targets/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

// Products are as LLVM's AMDGPU guide, IREE's deployment guide and AMD's matrix instruction calculator list them.
// clang-format off
constexpr auto kTargets = std::to_array<Target>({
    {.name = "gfx908", .architecture = "CDNA1", .instruction_set = &kCdna1, .default_wave = 64,
     .products = "MI100", .aliases = "cdna1 cdna arcturus", .representative = true},
    {.name = "gfx90a", .architecture = "CDNA2", .instruction_set = &kCdna2, .default_wave = 64,
     .products = "MI210, MI250, MI250X", .aliases = "cdna2 mi200 aldebaran", .representative = true},
    {.name = "gfx942", .architecture = "CDNA3", .instruction_set = &kCdna3, .default_wave = 64,
     .products = "MI300A, MI300X, MI308X, MI325X", .aliases = "cdna3 mi300 mi325", .representative = true},
    {.name = "gfx950", .architecture = "CDNA4", .instruction_set = &kCdna4, .default_wave = 64,
     .products = "MI350X, MI355X", .aliases = "cdna4 mi350 mi355", .representative = true},
    {.name = "gfx1100", .architecture = "RDNA3", .instruction_set = &kRdna3, .default_wave = 32,
     .products = "RX 7900 XTX, RX 7900 XT, RX 7900 GRE, PRO W7900, PRO W7800",
     .aliases = "rdna3 gfx11 gfx11-generic", .representative = true},
    {.name = "gfx1101", .architecture = "RDNA3", .instruction_set = &kRdna3, .default_wave = 32,
     .products = "RX 7800 XT, RX 7700 XT, RX 7700, PRO W7700, PRO V710"},
    {.name = "gfx1102", .architecture = "RDNA3", .instruction_set = &kRdna3, .default_wave = 32,
     .products = "RX 7600 XT, RX 7600"},
    {.name = "gfx1103", .architecture = "RDNA3", .instruction_set = &kRdna3, .default_wave = 32,
     .products = "Phoenix"},
    {.name = "gfx1150", .architecture = "RDNA3.5", .instruction_set = &kRdna3, .default_wave = 32,
     .products = "Radeon 890M, Strix Point"},
    {.name = "gfx1151", .architecture = "RDNA3.5", .instruction_set = &kRdna3, .default_wave = 32,
     .products = "Radeon 8060S, Strix Halo", .aliases = "rdna3.5"},
    {.name = "gfx1152", .architecture = "RDNA3.5", .instruction_set = &kRdna3, .default_wave = 32,
     .products = "Radeon 860M"},
    {.name = "gfx1153", .architecture = "RDNA3.5", .instruction_set = &kRdna3, .default_wave = 32},
    {.name = "gfx1154", .architecture = "RDNA3.5", .instruction_set = &kRdna3, .default_wave = 32,
     .undocumented = true, .newer_than_llvm_22 = true},
    {.name = "gfx1170", .architecture = "RDNA4m", .instruction_set = &kRdna4m, .default_wave = 32,
     .aliases = "rdna4m gfx11-7-generic", .undocumented = true, .newer_than_llvm_22 = true},
    {.name = "gfx1171", .architecture = "RDNA4m", .instruction_set = &kRdna4m, .default_wave = 32,
     .undocumented = true, .newer_than_llvm_22 = true},
    {.name = "gfx1172", .architecture = "RDNA4m", .instruction_set = &kRdna4m, .default_wave = 32,
     .undocumented = true, .newer_than_llvm_22 = true},
    {.name = "gfx1200", .architecture = "RDNA4", .instruction_set = &kRdna4, .default_wave = 32,
     .products = "RX 9060, RX 9060 XT"},
    {.name = "gfx1201", .architecture = "RDNA4", .instruction_set = &kRdna4, .default_wave = 32,
     .products = "RX 9070, RX 9070 XT, RX 9070 GRE, AI PRO R9700",
     .aliases = "rdna4 gfx12 gfx12-generic", .representative = true},
    {.name = "gfx1250", .architecture = "CDNA5", .instruction_set = &kCdna5, .default_wave = 32,
     .products = "MI400 series", .aliases = "cdna5 mi400 mi450", .representative = true},
    {.name = "gfx1251", .architecture = "CDNA5", .instruction_set = &kCdna5, .default_wave = 32},
    {.name = "gfx1250-strict", .architecture = "CDNA5", .instruction_set = &kCdna5, .default_wave = 32,
     .newer_than_llvm_22 = true},
    {.name = "gfx12-5-generic", .architecture = "CDNA5", .instruction_set = &kCdna5, .default_wave = 32,
     .newer_than_llvm_22 = true},
});
// clang-format on

/// LLVM 24 assembles no matrix instruction for these.
constexpr std::array kWithoutMatrixInstructions{"gfx1310", "gfx13-generic"};

/// "AMD Radeon RX 7900 XTX" and "7900xtx" give the same key.
std::string lookup_key(std::string_view name) {
  std::string key = to_lower(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  for (const std::string_view brand : {"amdgcnamdamdhsa", "amd", "instinct", "radeon", "ai", "pro", "rx"}) {
    if (key.starts_with(brand)) key.erase(0, brand.size());
  }
  return key;
}

std::vector<std::string_view> names_of(const Target& target) {
  std::vector<std::string_view> names = split_words(target.aliases);
  names.push_back(target.name);
  for (const std::string_view product : split(target.products, ',')) {
    if (!product.empty()) names.push_back(trim(product));
  }
  return names;
}

/// Null if the key is no target's. Of several with one name, the first in the table has it.
const Target* target_with_key(const std::string& key) {
  static const auto kByKey = [] {
    std::unordered_map<std::string, const Target*> targets;
    for (const Target& target : kTargets) {
      for (const std::string_view name : names_of(target)) targets.emplace(lookup_key(name), &target);
    }
    return targets;
  }();
  const auto found = kByKey.find(key);
  return found == kByKey.end() ? nullptr : found->second;
}

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

const Target& find_target(std::string_view name) {
  if (const auto* named = std::ranges::find(kTargets, name, &Target::name); named != kTargets.end()) return *named;
  const std::vector<std::string_view> parts = split(trim(name), ':');
  for (const std::string_view feature : std::span(parts).subspan(1)) {
    if (!feature.ends_with('+') && !feature.ends_with('-')) {
      throw Error(fmt::format("bad feature '{}' in target '{}'; features look like xnack- or sramecc+", feature, name));
    }
  }
  const std::string key = lookup_key(parts.front());
  if (const Target* target = target_with_key(key)) return *target;
  if (key == lookup_key("gfx9-4-generic")) {
    throw Error("target gfx9-4-generic is ambiguous: it covers gfx942 and gfx950, whose arithmetic differs; name one");
  }
  std::vector<std::string_view> chips(kTargets.size());
  std::ranges::transform(kTargets, chips.begin(), &Target::name);
  if (lacks_matrix_instructions(name)) {
    throw Error(fmt::format("{} has no matrix instructions. The targets that have some are {}", to_lower(parts.front()),
                            fmt::join(chips, ", ")));
  }
  std::vector<std::string> candidates;
  for (const Target& target : kTargets) {
    for (const std::string_view candidate : names_of(target)) candidates.push_back(to_lower(candidate));
  }
  throw Error(fmt::format("unknown target '{}'; the nearest names are {}. The targets with matrix instructions are {}",
                          name, fmt::join(nearest_names(parts.front(), candidates), ", "), fmt::join(chips, ", ")));
}

bool lacks_matrix_instructions(std::string_view name) {
  return std::ranges::count(kWithoutMatrixInstructions, lookup_key(split(trim(name), ':').front()), lookup_key) != 0;
}

bool runs_code_for(const Target& target, std::string_view processor) try {
  if (processor == "gfx9-4-generic") return target.instruction_set == &kCdna3 || target.instruction_set == &kCdna4;
  return find_target(processor).instruction_set == target.instruction_set;
} catch (const Error&) {
  return false;
}

const Target& representative_of(const InstructionSet* instruction_set) {
  return *std::ranges::find_if(kTargets, [&](const Target& target) {
    return target.representative && target.instruction_set->instructions == instruction_set->instructions;
  });
}

}  // namespace wavemma
