#include <fmt/core.h>

#include "tools/cli/input/options.h"
#include "tools/cli/output/saving.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/render/explorer/data.h"
#include "wavemma/render/explorer_page.h"

namespace wavemma {
namespace {

struct ExploreArgs {
  GemmRequest request;
  std::string output;
  std::optional<std::string> versus;
};

void note_dropped_modifiers(const Operation& op) {
  const std::string offered = to_string(explorer_modifiers(op));
  if (offered == to_string(op.modifiers)) return;
  print_note(fmt::format("the page offers only modifiers that move elements or choose formats, so it opens with {}",
                         offered.empty() ? "none" : offered));
}

Exit run_explore(const ExploreArgs& args) {
  const GemmRequest& request = args.request;
  ExplorerOpening opening{.target = request.target ? &find_target(*request.target) : nullptr,
                          .wave = requested_wave(request),
                          .versus = args.versus ? &find_target(*args.versus) : nullptr,
                          .versus_wave = chosen_wave(args.versus.value_or(""), std::nullopt)};
  if (request.instruction) opening.operation = requested_operation(request);
  OutputFile file(args.output);
  save_texts({{file, explorer_page(opening)}});
  if (opening.operation) note_dropped_modifiers(*opening.operation);
  return Exit::kSuccess;
}

}  // namespace

void declare_explore(CommandLine& line) {
  line.describe(
      "Write a web page for exploring the layouts of every instruction",
      "The page is one file, and works offline. It always holds every target and instruction; the other options "
      "only choose what it opens on.");
  line.example("Write the page", "explore -o layouts.html");
  line.example("Open on RDNA3 beside RDNA4", "explore -t rdna3 v_wmma_f32_16x16x16_f16 --versus rdna4 -o wmma.html");

  ExploreArgs& args = line.runs(run_explore);
  line.add("-o,--output FILE", args.output, "The page, in HTML.").file(FileUse::kWrite).required();
  line.add("--versus TARGET", args.versus, "Show that target's closest instruction beside it.");
  add_group(line, args.request, OptionGroup::kInstruction);
  add_group(line, args.request, OptionGroup::kFormats).needs(line.named({"INSTR"}));
  line.named({"--modifiers"}).needs(line.named({"INSTR"}));
}

}  // namespace wavemma
