#include <fmt/format.h>

#include "wavemma/sim/launch/compiler/dependencies.h"
#include "wavemma/sim/launch/compiler/device_libraries.h"
#include "wavemma/sim/launch/compiler/ir_version.h"
#include "wavemma/sim/launch/compiler/languages.h"
#include "wavemma/sim/launch/compiler/scanning.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::string_view kFeaturesAttribute = R"("target-features"=")";

/// Only clang can read the attributes in bitcode.
std::string text_of_bitcode(const HipSource& source, std::string_view bitcode) {
  CodeRecipe recipe{.ir_file = "kernel.ll"};
  const std::string path = add_source(recipe, source, bitcode);
  recipe.steps = {{.tool = kClang,
                   .arguments = {"--no-default-config", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-w",
                                 "-fno-crash-diagnostics", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-x",
                                 "ir", path, "-o", in_work_folder(recipe.ir_file)},
                   .failure = fmt::format("{}: cannot read the bitcode", source.name)}};
  return run_recipe(recipe).ir;
}

/// The first kernel's attributes. Other functions may come from libraries that were built for any chip.
std::string kernel_attributes(std::string_view ir) {
  const std::string_view definition = text_after(ir, " amdgpu_kernel ", "\n");
  const std::string group = fmt::format("\nattributes #{} ", text_after(definition, " #", " {"));
  return fmt::format("{} {}", definition, text_after(ir, group, "\n"));
}

StatedTarget target_stated_by_ir(std::string_view name, std::string_view ir) {
  const std::string_view triple = text_after(ir, "target triple = \"", "\"\n");
  if (!triple.empty() && !triple.starts_with("amdgcn") && !triple.starts_with("amdgpu")) {
    throw Error(fmt::format("{}: the IR is for {}; it must be for amdgcn", name, excerpt(triple)));
  }
  const std::string attributes = kernel_attributes(ir);
  constexpr std::string_view kProcessor = R"("target-cpu"=")";
  StatedTarget stated{
      .processor = std::string(text_after(has_text(attributes, kProcessor) ? attributes : ir, kProcessor, "\""))};
  // After LLVM 22 the triple names the chip, as in `amdgpu9.42`.
  if (const std::string_view chip = text_after(triple, "amdgpu", "-");
      stated.processor.empty() && has_text(chip, ".")) {
    stated.processor = "gfx" + replace_all(chip, ".", "");
  }
  if (has_text(attributes, "+wavefrontsize32")) stated.wave = 32;
  if (has_text(attributes, "+wavefrontsize64")) stated.wave = 64;
  if (const auto version = parse_integer(text_after(ir, "amdhsa_code_object_version\", i32 ", "}"))) {
    stated.code_object_version = static_cast<int>(*version / 100);
  }
  return stated;
}

CompiledCode compile_readable_ir(const HipSource& source, std::string_view ir, const HipOptions& options) {
  const std::string text = is_bitcode(ir) ? text_of_bitcode(source, ir) : std::string(ir);
  const StatedTarget stated = target_stated_by_ir(source.name, text);
  const CodeTarget target = choose_code_target(source.name, stated, options);

  CodeRecipe recipe{.may_be_cached = !has_untraced_input(text)};
  std::string input(ir);
  // A function's own list of features replaces the command line's, and with it the wave size.
  if (!stated.wave && has_text(text, kFeaturesAttribute) && !has_text(text, "+wavefrontsize")) {
    input = replace_all(text, kFeaturesAttribute, fmt::format("{}+wavefrontsize{},", kFeaturesAttribute, target.wave));
  }
  add_files_named_by(recipe, options.flags);
  const Flags libraries = has_text(text, "@__oc") ? add_device_libraries(recipe, target, options) : Flags();
  const Flags files{"-fverify-intermediate-code", "-c", "-x", "ir", add_source(recipe, source, input), "-o",
                    in_work_folder("kernel.o")};
  recipe.steps = {{.tool = kClang,
                   .arguments = joined({standalone_flags(target), libraries, files, options.flags}),
                   .failure = fmt::format("{} does not compile for {}", source.name, target.processor)}};
  add_link(recipe, source.name);
  return {.machine_code = run_recipe(recipe).machine_code, .ir = std::string(ir)};
}

}  // namespace

bool is_bitcode(std::string_view bytes) {
  return bytes.starts_with("BC\xc0\xde") || bytes.starts_with("\xde\xc0\x17\x0b");  // Bare, or in a wrapper.
}

CompiledCode compile_ir(const HipSource& source, std::string_view ir, const HipOptions& options) try {
  return compile_readable_ir(source, ir, options);
} catch (const Error& error) {
  const std::string_view message = error.what();
  if (has_text(message, "error: ") && !has_text(message, "symbol: __oc")) diagnose_newer_ir(message, source.name, ir);
  throw;
}

}  // namespace wavemma
