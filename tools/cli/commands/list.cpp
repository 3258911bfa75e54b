#include <fmt/format.h>

#include "tools/cli/input/options.h"
#include "wavemma/io/catalog_json.h"
#include "wavemma/isa/lookup/search.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

struct ListArgs {
  GemmRequest request;  ///< The target and the wave size.
  std::optional<std::string> type;
  std::optional<std::string> shape;
  std::optional<std::string> kind;
  bool targets = false;
  bool models = false;
  std::optional<OutputFormat> format;
};

/// Prints the same items as a JSON array or as a table.
class Listing {
 public:
  explicit Listing(std::vector<std::string> heading) : rows_{std::move(heading)} {}

  void add(const Json& item, std::vector<std::string> row) {
    items_.push(item);
    rows_.push_back(std::move(row));
  }

  void print(std::optional<OutputFormat> format) const {
    if (format == OutputFormat::kJson) return print_json(items_);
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

Listing list_instructions(const ListArgs& args) {
  const std::vector<const Instruction*> found =
      find_instructions({args.request.target, requested_wave(args.request), args.type, args.shape, args.kind});
  if (found.empty()) print_note("no instruction meets these conditions");
  Listing listing(
      {"TARGET", "INSTRUCTION", "WAVE", "MxNxK", "BLOCKS", "A", "B", "D", "KIND", "CYCLES", "LAYOUT", "ARITHMETIC"});
  for (const Instruction* i : found) listing.add(summary_json(make_operation(*i)), row_of(*i));
  return listing;
}

Exit run_list(const ListArgs& args) {
  (args.targets ? list_targets() : args.models ? list_models() : list_instructions(args)).print(args.format);
  return Exit::kSuccess;
}

}  // namespace

void declare_list(CommandLine& line) {
  line.describe("List instructions, targets or arithmetic models",
                "Without --target, one target is shown for each instruction set. LAYOUT and ARITHMETIC are grades "
                "of evidence: measured, published or assumed.");
  line.example("What does an MI300X have?", "list -t mi300x");
  line.example("Which tiles does gfx1201 have for fp8?", "list -t gfx1201 --type fp8 --format json");
  line.example("Which targets are known?", "list --targets");

  ListArgs& args = line.runs(run_list);
  add_options(line, args.request, {&GemmRequest::target});
  add_options(line, args.request, {&GemmRequest::wave}).help("Only this wave size. Default: both.");
  line.add("--type TYPE", args.type,
           "Only where A or B can have this type: f16, bf16, fp8, fp4, i8, ... fp8 and bf8 mean the target's own, FNUZ "
           "or OCP.");
  line.add("--shape MxN[xK]", args.shape, "Only this tile: 16x16 or 16x16x32.");
  line.add("--kind KIND", args.kind, "Only dense, sparse, scaled or virtual; or only mfma, smfmac, wmma or swmmac.");
  line.add("--targets", args.targets, "List the targets instead.");
  line.add("--models", args.models, "List the arithmetic models instead.");
  line.named({"--targets", "--models"}).excludes(line.all());
  add_format(line, args.format);
}

}  // namespace wavemma
