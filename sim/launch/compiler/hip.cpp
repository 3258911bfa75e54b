#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "wavemma/sim/launch/compiler/device_libraries.h"
#include "wavemma/sim/launch/compiler/headers.h"
#include "wavemma/sim/launch/compiler/languages.h"
#include "wavemma/support/sha256.h"

namespace wavemma {
namespace {

/// The arguments that make clang read the source.
Flags hip_input(CodeRecipe& recipe, const HipSource& source, std::string_view text) {
  if (source.text) return {"-fdebug-compilation-dir=.", add_source(recipe, source, text)};
  // A file is compiled where it is, so that it finds its neighbours and the line tables name it as the user did.
  add_source(recipe, source, "");
  recipe.context.insert(recipe.context.end(), {sha256(text), std::filesystem::current_path().string()});
  const std::string path =
      source.name.starts_with('-') || source.name.starts_with('@') ? "./" + source.name : source.name;
  if (!std::filesystem::path(path).filename().string().starts_with('@')) return {path};
  return {"-include", path, in_work_folder("source/kernel")};
}

/// clang's command for the source, but for what it is to write.
ToolStep hip_step(CodeRecipe& recipe, const HipSource& source, std::string_view text, const CodeTarget& target,
                  const HipOptions& options) {
  HeaderSetup headers = hip_header_setup(source.name, target, options, in_work_folder(""));
  recipe.files.merge(headers.files);
  add_files_named_by(recipe, options.flags);
  const Flags language{"-x",
                       "hip",
                       "-std=gnu++20",
                       "--cuda-device-only",
                       "--no-gpu-bundle-output",
                       "-fuse-cuid=none",
                       "--offload-arch=" + target.processor,
                       "-gline-tables-only",
                       "-ffile-prefix-map=" + in_work_folder("") + "=",
                       "-ffile-prefix-map=" + in_work_folder("source/") + "="};
  const Flags own_headers = source.headers.empty() ? Flags() : Flags{"-I" + in_work_folder("source")};
  return {.tool = kClang,
          .arguments =
              joined({language, common_flags(target), own_headers, headers.flags,
                      add_device_libraries(recipe, target, options), hip_input(recipe, source, text), options.flags}),
          .failure = fmt::format("{} does not compile for {}", source.name, target.processor),
          .preprocesses = true};
}

ToolStep with_output(ToolStep step, const Flags& kind, std::string_view file) {
  step.arguments = joined({step.arguments, kind, {"-o", in_work_folder(file)}});
  return step;
}

/// Whether the IR holds the whole effect of the flag. A word without a dash is the value of the flag before it.
bool ends_in_front_end(const std::string& flag) {
  constexpr auto kPrefixes = std::to_array<std::string_view>({"-D", "-U", "-I", "-i", "-std=", "-Wno-", "-O3"});
  if (!flag.starts_with('-')) return !flag.starts_with('@');
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return flag.starts_with(prefix); });
}

}  // namespace

CompiledCode compile_hip(const HipSource& source, std::string_view text, const HipOptions& options) {
  const CodeTarget target = choose_code_target(source.name, {}, options);
  CodeRecipe recipe{.ir_file = "kernel.bc"};
  const ToolStep from_source = hip_step(recipe, source, text, target, options);
  // The code generator's choices depend on the order of each value's uses, which bitcode does not keep unasked.
  ToolStep to_ir = with_output(from_source, {"-c", "-emit-llvm", "-Xclang", "-emit-llvm-uselists"}, recipe.ir_file);
  ToolStep to_object{.tool = kClang, .failure = from_source.failure};
  if (std::ranges::all_of(options.flags, ends_in_front_end)) {
    to_object.arguments = joined({standalone_flags(target),
                                  {"-gline-tables-only", "-Xclang", "-disable-llvm-passes", "-c",
                                   in_work_folder(recipe.ir_file), "-o", in_work_folder("kernel.o")}});
  } else {
    // Flags such as -ffp-contract=fast reach the code generator only when clang's input is a source.
    to_object = with_output(from_source, {"-c", "-fhip-emit-relocatable"}, "kernel.o");
    to_object.preprocesses = false;
    to_ir.overlaps_next = true;
  }
  recipe.steps = {to_ir, to_object};
  add_link(recipe, source.name);
  return run_recipe(recipe);
}

std::string hip_as_ir_text(const HipSource& source, std::string_view text, const HipOptions& options) {
  CodeRecipe recipe{.ir_file = "kernel.ll"};
  const ToolStep step = hip_step(recipe, source, text, choose_code_target(source.name, {}, options), options);
  recipe.steps = {with_output(step, {"-S", "-emit-llvm"}, recipe.ir_file)};
  return run_recipe(recipe).ir;
}

}  // namespace wavemma
