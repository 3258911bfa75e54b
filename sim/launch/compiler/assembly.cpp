#include <fmt/format.h>

#include <filesystem>

#include "wavemma/sim/launch/compiler/dependencies.h"
#include "wavemma/sim/launch/compiler/headers.h"
#include "wavemma/sim/launch/compiler/ir_version.h"
#include "wavemma/sim/launch/compiler/languages.h"
#include "wavemma/sim/launch/compiler/scanning.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// The second word of the first line whose first word is `directive`.
std::optional<std::string_view> operand_of_directive(std::string_view text, std::string_view directive) {
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).starts_with(directive)) continue;
    const std::vector<std::string_view> words = split_words(line);
    if (words.size() >= 2 && words[0] == directive) return words[1].substr(0, words[1].find_first_of(";/"));
  }
  return std::nullopt;
}

StatedTarget target_stated_by_assembly(std::string_view text) {
  const auto number = [&](std::string_view directive) {
    return parse_integer(operand_of_directive(text, directive).value_or(""));
  };
  StatedTarget stated;
  const std::string_view chip = text_after(operand_of_directive(text, ".amdgcn_target").value_or(""), "-gfx", "\"");
  if (!chip.empty()) stated.processor = fmt::format("gfx{}", chip);
  if (const auto wave = number(".wavefront_size:")) stated.wave = static_cast<int>(*wave);
  if (const auto narrow = number(".amdhsa_wavefront_size32")) stated.wave = *narrow != 0 ? 32 : 64;
  if (const auto version = number(".amdhsa_code_object_version"))
    stated.code_object_version = static_cast<int>(*version);
  return stated;
}

/// Whether an operand is half a register, as in `v1.l`. LLVM 22 takes those on some chips only when asked to.
bool names_register_halves(std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).starts_with("v_")) continue;
    for (const std::string_view word : split_words(line.substr(0, line.find_first_of(";/")))) {
      if (word.ends_with(".l") || word.ends_with(".h") || word.ends_with(".l,") || word.ends_with(".h,")) return true;
    }
  }
  return false;
}

CompiledCode assemble_as_it_is(const HipSource& source, std::string_view text, const HipOptions& options) {
  const CodeTarget target = choose_code_target(source.name, target_stated_by_assembly(text), options);
  const bool preprocesses = source.name.ends_with(".S");
  CodeRecipe recipe{.may_be_cached = !has_untraced_input(text)};
  add_files_named_by(recipe, options.flags);

  Flags flags{"-fdebug-compilation-dir=.", "-fdebug-prefix-map=" + in_work_folder("source/") + "=",
              "-I" + in_work_folder("source")};
  if (!source.text && (preprocesses || !recipe.may_be_cached)) {
    flags.push_back("-I" + std::filesystem::absolute(source.name).parent_path().string());
  }
  if (!operand_of_directive(text, ".loc")) flags.emplace_back("-g");
  if (names_register_halves(text))
    flags.insert(flags.end(), {"-Xclangas", "-target-feature", "-Xclangas", "+real-true16"});
  const Flags files{"-c",
                    "-x",
                    preprocesses ? "assembler-with-cpp" : "assembler",
                    add_source(recipe, source, text),
                    "-o",
                    in_work_folder("kernel.o")};
  recipe.steps = {
      {.tool = kClang,
       .arguments = joined({standalone_flags(target), flags, user_preprocessor_flags(options), files, options.flags}),
       .failure = fmt::format("{} does not assemble for {}", source.name, target.processor),
       .preprocesses = preprocesses}};
  add_link(recipe, source.name);
  return run_recipe(recipe);
}

}  // namespace

CompiledCode assemble(const HipSource& source, std::string_view text, const HipOptions& options) {
  const std::string_view id = operand_of_directive(text, ".amdgcn_target").value_or("");
  if (!id.starts_with("\"amdgpu")) return assemble_as_it_is(source, text, options);
  // After LLVM 22 the id is spelled `amdgpu9.42-amd-amdhsa-unknown-gfx942`. Often nothing else differs.
  try {
    const std::string old_id = fmt::format("\"amdgcn-amd-amdhsa--gfx{}", text_after(id, "-gfx", ""));
    return assemble_as_it_is(source, replace_all(text, id, old_id), options);
  } catch (const Error& error) {
    if (has_text(error.what(), "error: ")) fail_as_newer(error.what(), source.name, "");
    throw;
  }
}

}  // namespace wavemma
