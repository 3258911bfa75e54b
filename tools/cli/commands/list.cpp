#include <fmt/format.h>

#include "tools/cli/commands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/printing.h"
#include "wavemma/io/catalog_json.h"
#include "wavemma/isa/lookup/search.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// Prints the same items as a JSON array or as a table.
class Listing {
 public:
  explicit Listing(std::vector<std::string> heading) : rows_{std::move(heading)} {}

  void add(const Json& item, std::vector<std::string> row) {
    items_.push(item);
    rows_.push_back(std::move(row));
  }

  void print(const Arguments& arguments) const {
    if (wants_json(arguments)) return print_json(items_);
    if (rows_.size() > 1) print_table(rows_);
  }

 private:
  Json items_ = Json::array();
  Rows rows_;
};

Listing list_targets() {
  Listing listing({"TARGET", "ARCHITECTURE", "WAVE", "ALSO CALLED", "PRODUCTS"});
  for (const Target& target : all_targets()) {
    listing.add(target_json(target),
                {std::string(target.name), std::string(target.architecture), std::to_string(target.default_wave),
                 replace_all(target.aliases, " ", ", "), std::string(target.products)});
  }
  return listing;
}

Listing list_models() {
  Listing listing({"MODEL", "COMPUTES"});
  for (const Arithmetic& model : arithmetic_models()) listing.add(model_json(model), {model.name, model.summary});
  return listing;
}

std::vector<std::string> row_of(const Instruction& i) {
  const auto type = [&](Operand operand) { return std::string(type_name(i, operand)); };
  return {std::string(i.target->name),
          i.mnemonic,
          std::to_string(i.wave),
          fmt::format("{}x{}x{}", i.m, i.n, i.k),
          std::to_string(i.blocks),
          type(Operand::kA),
          type(Operand::kB),
          type(Operand::kD),
          std::string(kind_of(i)),
          i.cycles ? std::to_string(*i.cycles) : "unknown",
          std::string(name_of(i.evidence.layout)),
          std::string(name_of(i.evidence.arithmetic)),
          i.evidence.notes.empty() ? "" : "(info has a note)"};
}

Listing list_instructions(const Arguments& arguments) {
  const std::vector<const Instruction*> found = find_instructions({.target = arguments.find("--target"),
                                                                   .wave = wave_from(arguments),
                                                                   .type = arguments.find("--type"),
                                                                   .shape = arguments.find("--shape"),
                                                                   .kind = arguments.find("--kind")});
  if (found.empty()) print_note("no instruction meets these conditions");
  Listing listing(
      {"TARGET", "INSTRUCTION", "WAVE", "MxNxK", "BLOCKS", "A", "B", "D", "KIND", "CYCLES", "LAYOUT", "ARITHMETIC"});
  for (const Instruction* i : found) listing.add(summary_json(make_operation(*i)), row_of(*i));
  return listing;
}

Exit list(const Arguments& arguments) {
  if (arguments.has("--targets")) {
    arguments.refuse_all_but({"--targets", "--format"}, "--targets");
    list_targets().print(arguments);
  } else if (arguments.has("--models")) {
    arguments.refuse_all_but({"--models", "--format"}, "--models");
    list_models().print(arguments);
  } else {
    list_instructions(arguments).print(arguments);
  }
  return Exit::kSuccess;
}

}  // namespace

Command list_command() {
  return {
      .name = "list",
      .summary = "List instructions, targets or arithmetic models",
      .description =
          "Without --target, one target is shown for each instruction set. LAYOUT and ARITHMETIC are grades "
          "of evidence: measured, published or assumed.",
      .options = {target_option(),
                  with_help(wave_option(), "Only this wave size. Default: both."),
                  {.name = "--type",
                   .value = "TYPE",
                   .help = "Only where A or B can have this type: f16, bf16, fp8, fp4, i8, ... fp8 and bf8 mean the "
                           "target's own, FNUZ or OCP."},
                  {.name = "--shape", .value = "MxN[xK]", .help = "Only this tile: 16x16 or 16x16x32."},
                  {.name = "--kind",
                   .value = "KIND",
                   .help = "Only dense, sparse, scaled or virtual; or only mfma, smfmac, wmma or swmmac."},
                  {.name = "--targets", .help = "List the targets instead."},
                  {.name = "--models", .help = "List the arithmetic models instead."},
                  format_option()},
      .examples = {{"What does an MI300X have?", "list -t mi300x"},
                   {"Which tiles does gfx1201 have for fp8?", "list -t gfx1201 --type fp8 --format json"},
                   {"Which targets are known?", "list --targets"}},
      .run = list,
  };
}

}  // namespace wavemma
