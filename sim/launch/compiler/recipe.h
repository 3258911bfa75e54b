// A compilation as a value: the files to write and the commands to run. Its hash is its key in the cache, so a flag
// cannot reach a tool without being part of the key.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/sim/launch/compiler/compiler.h"

namespace wavemma {

using Flags = std::vector<std::string>;
/// Contents by their names in a folder.
using FileSet = std::map<std::string, std::string>;

struct ToolStep {
  Tool tool;
  Flags arguments;
  std::string failure;        ///< The Error's first line. The tool's message follows it.
  bool preprocesses = false;  ///< So the result depends on the files that it includes. At most one step does.
  bool overlaps_next = false;
};

struct CodeRecipe {
  FileSet files;  ///< Of the work folder.
  std::vector<ToolStep> steps;
  std::string machine_code_file;  ///< The results, in the work folder. Either may be empty.
  std::string ir_file;
  std::vector<std::string> context;  ///< Whatever else the results depend on.
  bool may_be_cached = true;
};

/// The path, for an argument, of a file in the temporary folder in which the recipe will be run.
[[nodiscard]] std::string in_work_folder(std::string_view name);

/// The parts, one after the other.
[[nodiscard]] Flags joined(std::initializer_list<Flags> parts);

/// Adds a text and the headers that come with it, and returns its path. Messages show it without a folder.
std::string add_source(CodeRecipe& recipe, const HipSource& source, std::string_view text);
/// Makes the files that the flags name, such as a response file, part of the context.
void add_files_named_by(CodeRecipe& recipe, const Flags& flags);
/// Adds the last step, which makes the code object of kernel.o.
void add_link(CodeRecipe& recipe, std::string_view name);

/// From the cache if it is there, and then no process starts.
[[nodiscard]] CompiledCode run_recipe(const CodeRecipe& recipe);

}  // namespace wavemma
