#include <fmt/core.h>

#include "tools/cli/commands.h"
#include "tools/cli/input/operands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/saving.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/render/explorer/data.h"
#include "wavemma/render/explorer_page.h"

namespace wavemma {
namespace {

ExplorerOpening opening_from(const Arguments& arguments) {
  ExplorerOpening opening{.target = target_from(arguments),
                          .wave = wave_from(arguments),
                          .versus = target_from(arguments, "--versus"),
                          .versus_wave = chosen_wave(arguments.text("--versus"), std::nullopt)};
  if (arguments.has("INSTR")) {
    opening.operation = with_format_options(arguments, operation_from(arguments));
  } else {
    constexpr std::string_view kContext = "no instruction; name one";
    arguments.refuse({"--modifiers"}, kContext);
    refuse_options(arguments, operand_format_options(), kContext);
  }
  return opening;
}

void note_dropped_modifiers(const Operation& op) {
  const std::string offered = to_string(explorer_modifiers(op));
  if (offered == to_string(op.modifiers)) return;
  print_note(fmt::format("the page offers only modifiers that move elements or choose formats, so it opens with {}",
                         offered.empty() ? "none" : offered));
}

Exit explore(const Arguments& arguments) {
  const ExplorerOpening opening = opening_from(arguments);
  OutputFile file(arguments.text("--output"));
  save_texts({{file, explorer_page(opening)}});
  if (opening.operation) note_dropped_modifiers(*opening.operation);
  return Exit::kSuccess;
}

}  // namespace

Command explore_command() {
  return {
      .name = "explore",
      .summary = "Write a web page for exploring the layouts of every instruction",
      .description =
          "The page is one file, and works offline. It always holds every target and instruction; the other options "
          "only choose what it opens on.",
      .options = join_options(
          {{instruction_option(/*required=*/false),
            {.name = "--output",
             .short_name = "-o",
             .value = "FILE",
             .file = FileUse::kWrite,
             .help = "The page, in HTML.",
             .required = true},
            target_option(),
            wave_option(),
            modifiers_option(),
            {.name = "--versus", .value = "TARGET", .help = "Set that target's closest instruction beside it."}},
           operand_format_options()}),
      .examples = {{"Write the page", "explore -o layouts.html"},
                   {"Open on RDNA3 beside RDNA4",
                    "explore -t rdna3 v_wmma_f32_16x16x16_f16 --versus rdna4 -o wmma.html"}},
      .run = explore,
  };
}

}  // namespace wavemma
