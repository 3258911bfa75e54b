// Holds docs/instructions.md equal to what the engine says of each opcode that LLVM knows.
// WAVEMMA_REWRITE_DOCS=1 rewrites the page, and prints why each form is refused.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "tests/sim/launch/encodings.h"
#include "tests/sim/launch/with_engine.h"
#include "wavemma/sim/launch/instructions/decoder.h"

namespace wavemma {
namespace {

constexpr std::array kSweptTargets{"gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201", "gfx1250"};
constexpr std::array kSweptFamilies{"SOP1",  "SOP2",   "SOPC",         "SOPK",  "SOPP",   "SMEM",
                                    "VOP1",  "VOP2",   "VOPC",         "VOP3",  "VOP3P",  "VOPD",
                                    "DPP16", "DPP8",   "SDWA",         "DS",    "global", "scratch",
                                    "flat",  "buffer", "typed buffer", "image", "export", "interpolation"};

constexpr std::string_view kPageHead = R"(# Instructions that `launch` runs

[`launch`](launch.md) stops with exit status 2 when a wave reaches an instruction that is not implemented, and names it
with its place. One that never runs does no harm.

A test writes this page: it gives LLVM 22's disassembler every opcode of every encoding, and asks the engine about the
result. After adding an instruction, run `launch_tests` with `WAVEMMA_REWRITE_DOCS=1`.

## Counts

Mnemonics that are implemented, of those that LLVM knows. Each is tried with plain registers and no optional modifiers.
gfx125x's tensor loads and stores use the image encoding. Not counted are the prefix of a scaled matrix instruction, and
RDNA4's matrix instructions on gfx1250, which LLVM decodes although the chip lacks them.

)";

/// By family and mnemonic: nothing if some sample of it runs, or else a sample and the reason.
using Refusals = std::map<std::string, std::map<std::string, std::optional<std::string>>>;

std::string bare_mnemonic(std::string_view text) {
  std::string_view mnemonic = text.substr(0, text.find(' '));
  for (const std::string_view suffix : {"_dpp", "_sdwa", "_e32", "_e64"}) {
    if (mnemonic.ends_with(suffix)) mnemonic.remove_suffix(suffix.size());
  }
  return std::string(mnemonic);
}

Refusals sweep(const std::string& processor) {
  const int wave = processor.starts_with("gfx9") ? 64 : 32;
  Refusals refusals;
  for (const auto& [family, text, first_word] : sample_every_opcode(processor, wave)) {
    if (text.find("_ld_scale") != std::string::npos) continue;
    const auto reason = engine::why_not_implemented(text, first_word, find_target(processor), wave);
    if (reason && reason->starts_with(processor + " has no ")) continue;
    const std::size_t dual = text.find(":: ");
    for (const std::size_t start : {std::size_t{0}, dual == std::string::npos ? 0 : dual + 3}) {
      const std::string mnemonic = bare_mnemonic(std::string_view(text).substr(start));
      const auto entry = refusals[family].try_emplace(mnemonic, text + ": " + reason.value_or("")).first;
      if (!reason) entry->second.reset();
    }
  }
  return refusals;
}

std::string table_of_counts(const std::vector<Refusals>& targets) {
  std::string table = fmt::format("| encoding | {} |\n| --- |", fmt::join(kSweptTargets, " | "));
  for (std::size_t i = 0; i < targets.size(); ++i) table += " ---: |";
  for (const char* const family : kSweptFamilies) {
    table += fmt::format("\n| {} |", family);
    for (const Refusals& target : targets) {
      const auto found = target.find(family);
      if (found == target.end()) {
        table += " |";
        continue;
      }
      const auto implemented = std::ranges::count_if(found->second, [](const auto& entry) { return !entry.second; });
      table += fmt::format(" {}/{} |", implemented, found->second.size());
    }
  }
  return table + "\n";
}

/// Names that share their first two words are joined as a shell would expand them: `s_atomic_{add,sub}`.
std::string list_item(std::string_view family, const std::set<std::string>& mnemonics) {
  std::map<std::string, std::vector<std::string>> endings;
  for (const std::string& name : mnemonics) {
    const std::size_t stem = name.find('_', name.find('_') + 1) + 1;
    endings[stem == 0 ? name : name.substr(0, stem)].push_back(stem == 0 ? "" : name.substr(stem));
  }
  std::vector<std::string> groups;
  groups.reserve(endings.size());
  for (const auto& [stem, rest] : endings) {
    groups.push_back(rest.size() == 1 ? fmt::format("`{}{}`", stem, rest[0])
                                      : fmt::format("`{}{{{}}}`", stem, fmt::join(rest, ", ")));
  }
  return groups.empty() ? "" : fmt::format("- **{}:** {}\n", family, fmt::join(groups, ", "));
}

std::string list_of_missing(const std::vector<Refusals>& targets) {
  std::string list =
      "\n## Not implemented\n\nOn at least one target. A mnemonic is listed under its first encoding only, so those "
      "under DPP16 run without DPP.\n";
  list += "No `image_` instruction is implemented.\n\n";
  std::set<std::string> listed;
  for (const char* const family : kSweptFamilies) {
    std::set<std::string> missing;
    for (const Refusals& target : targets) {
      if (!target.contains(family)) continue;
      for (const auto& [mnemonic, refusal] : target.at(family)) {
        if (refusal && !mnemonic.starts_with("image_") && listed.insert(mnemonic).second) missing.insert(mnemonic);
      }
    }
    list += list_item(family, missing);
  }
  return list;
}

void print_reasons(const char* processor, const Refusals& refusals) {
  for (const auto& [family, mnemonics] : refusals) {
    for (const auto& [mnemonic, refusal] : mnemonics) {
      if (refusal && !refusal->ends_with(": ")) fmt::print("{} {}\n", processor, *refusal);
    }
  }
}

using Opcodes = WithEngine;

TEST_F(Opcodes, TheManualListsWhatIsImplemented) {
  const bool rewrites = std::getenv("WAVEMMA_REWRITE_DOCS") != nullptr;
  std::vector<Refusals> targets;
  for (const char* const processor : kSweptTargets) {
    targets.push_back(sweep(processor));
    if (rewrites) print_reasons(processor, targets.back());
  }
  const std::string page = std::string(kPageHead) + table_of_counts(targets) + list_of_missing(targets);
  const char* const path = WAVEMMA_SOURCE_DIR "/docs/instructions.md";
  if (rewrites) std::ofstream(path) << page;
  std::ostringstream stored;
  stored << std::ifstream(path).rdbuf();
  EXPECT_EQ(stored.str(), page) << "WAVEMMA_REWRITE_DOCS=1 rewrites " << path;
}

}  // namespace
}  // namespace wavemma
