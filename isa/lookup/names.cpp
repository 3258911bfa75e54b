#include "wavemma/isa/lookup/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

bool is_type_suffix(std::string_view word) {
  return word == "i16" || word == "i32" || word == "i64" || (word.size() > 1 && word[0] == 'v' && word[1] <= '9');
}

/// The name without what may differ: letter case, `v_`, type suffixes, IREE's attribute syntax.
std::string lookup_key(std::string_view name) {
  name = trim(name);
  if (name.starts_with("#iree_gpu.") && name.ends_with('>')) {
    name = name.substr(name.find('<') + 1);
    name.remove_suffix(1);
  }
  std::string key = to_lower(name);
  for (const std::string_view prefix : {"@", "v_"}) {
    if (key.starts_with(prefix)) key.erase(0, prefix.size());
  }
  if (key.ends_with("_e64")) key.resize(key.size() - 4);
  while (key.starts_with("llvm.") && is_type_suffix(split(key, '.').back())) key.resize(key.rfind('.'));
  return key;
}

struct Match {
  const Instruction* instruction;
  std::string spelling;
  std::string modifiers;
};

/// For each key, its rows in catalogue order. Mnemonics come first, so that no other name hides one.
using NameIndex = std::map<std::string, std::vector<Match>>;

NameIndex build_index(const Target& target) {
  NameIndex index;
  for (const Instruction& row : instructions_of(target))
    index[lookup_key(row.mnemonic)].push_back({&row, row.mnemonic});
  for (const Instruction& row : instructions_of(target)) {
    for (const Spelling& name : spellings_of(row)) {
      const Match match{&row, name.text, name.modifiers};
      index[lookup_key(name.text)].push_back(match);
      if (name.kind == Spelling::Kind::kBuiltin)
        index[replace_all(name.text, "__builtin_amdgcn_", "")].push_back(match);
    }
  }
  return index;
}

const NameIndex& index_of(const Target& target) {
  struct Lazy {
    std::once_flag built;
    NameIndex index;
  };
  static std::vector<Lazy> indexes(all_targets().size());
  Lazy& lazy = indexes[&target - all_targets().data()];
  std::call_once(lazy.built, [&] { lazy.index = build_index(target); });
  return lazy.index;
}

std::vector<std::string_view> targets_with(const std::string& key) {
  std::vector<std::string_view> names;
  for (const Target& target : all_targets()) {
    if (index_of(target).contains(key)) names.push_back(target.name);
  }
  return names;
}

/// The names nearest to `name`, in the style that it was written in. Without a target, those of all targets.
std::string suggestions(std::string_view name, const Target* target) {
  std::map<std::string, std::string> spelling_by_key;
  for (const Target& each : all_targets()) {
    if (target != nullptr && &each != target) continue;
    for (const auto& [key, matches] : index_of(each)) {
      const bool mnemonic_style = name.starts_with("v_") && !matches.front().spelling.starts_with("v_");
      spelling_by_key[key] = mnemonic_style ? matches.front().instruction->mnemonic : matches.front().spelling;
    }
  }
  std::vector<std::string> keys;
  keys.reserve(spelling_by_key.size());
  for (const auto& [key, spelling] : spelling_by_key) keys.push_back(key);
  std::vector<std::string> nearest;
  for (const std::string& key : nearest_names(lookup_key(name), keys, 4)) {
    if (std::ranges::find(nearest, spelling_by_key[key]) == nearest.end()) nearest.push_back(spelling_by_key[key]);
  }
  return fmt::format("{}", fmt::join(nearest, ", "));
}

const Target& only_target_with(std::string_view name) {
  const std::string key = lookup_key(name);
  std::vector<std::string_view> targets = targets_with(key);
  std::erase_if(targets, [&](std::string_view target) {
    return !stands_for_its_set(*index_of(find_target(target)).at(key).front().instruction);
  });
  if (targets.size() == 1) return find_target(targets.front());
  if (targets.empty())
    throw Error(fmt::format("unknown instruction '{}'; the nearest are {}", name, suggestions(name, nullptr)));
  throw Error(fmt::format("{} needs a target: it exists on {}", name, fmt::join(targets, ", ")));
}

[[noreturn]] void refuse_name(const Target& target, std::string_view name) {
  const std::vector<std::string_view> others = targets_with(lookup_key(name));
  const std::string nearest = suggestions(name, &target);
  if (others.empty())
    throw Error(fmt::format("unknown instruction '{}'; the nearest on {} are {}", name, target.name, nearest));
  throw Error(fmt::format("{0} has no {1}; it exists on {2}. The nearest on {0} are {3}", target.name, name,
                          fmt::join(others, ", "), nearest));
}

}  // namespace

NamedInstruction find_instruction(std::string_view target_name, std::string_view name, std::optional<int> wave) {
  const Target& target = target_name.empty() ? only_target_with(name) : find_target(target_name);
  wave = chosen_wave(target_name, wave);
  const auto entry = index_of(target).find(lookup_key(name));
  if (entry == index_of(target).end()) refuse_name(target, name);
  const std::vector<Match>& matches = entry->second;

  // The catalogue lists a target's default wave size first.
  const auto match =
      std::ranges::find_if(matches, [&](const Match& m) { return !wave || m.instruction->wave == *wave; });
  if (match == matches.end()) {
    const int first = matches.front().instruction->wave;
    const bool both = std::ranges::any_of(matches, [&](const Match& m) { return m.instruction->wave != first; });
    throw Error(
        fmt::format("{} on {} runs in waves of {}{}, not {}", name, target.name, first, both ? " or 64" : "", *wave));
  }
  return {.instruction = match->instruction, .implied = parse_modifiers(match->modifiers)};
}

}  // namespace wavemma
