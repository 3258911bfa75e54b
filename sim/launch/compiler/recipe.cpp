#include "wavemma/sim/launch/compiler/recipe.h"

#include <fmt/format.h>

#include <array>
#include <future>
#include <system_error>

#include "wavemma/sim/launch/compiler/cache.h"
#include "wavemma/sim/launch/compiler/files.h"
#include "wavemma/support/error.h"
#include "wavemma/support/sha256.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;

/// No argument of a process can hold a null character, so no user's flag is taken for this.
constexpr std::string_view kWorkFolderMark{"\0/", 2};

constexpr auto kVariablesOfClang = std::to_array<std::string_view>(
    {"CCC_OVERRIDE_OPTIONS", "COMPILER_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "HIP_DEVICE_LIB_PATH",
     "HIP_PATH", "LD_LIBRARY_PATH", "ROCM_PATH", "SOURCE_DATE_EPOCH"});

/// clang takes the C++ library of the newest GCC that has a folder in one of these.
constexpr std::string_view kGccFolders = "/usr/lib/gcc";

std::string key_of(const CodeRecipe& recipe) {
  std::string text;
  const auto add = [&](const auto&... fields) { (append_field(text, fields), ...); };
  add(recipe.machine_code_file, recipe.ir_file);
  for (const auto& [name, content] : recipe.files) add("file", name, content);
  for (const std::string& fact : recipe.context) add("context", fact);
  for (const std::string_view variable : kVariablesOfClang) add(environment(variable));
  for (const fs::path& host : entries_of(kGccFolders)) {
    for (const fs::path& version : entries_of(host)) add("gcc", version.native());
  }
  for (const ToolStep& step : recipe.steps) {
    const std::string program = path_of(step.tool);
    add("step", program, stamp_of(program).value_or(FileStamp()).identity);
    for (const std::string& argument : step.arguments) add("argument", argument);
  }
  return sha256(text);
}

/// The temporary folder's name tells a reader nothing, and differs from run to run.
std::string without_folder(std::string_view text, const TemporaryFolder& folder) {
  return replace_all(replace_all(text, folder.path("source/"), ""), folder.path(""), "");
}

/// Returns the search list, if the step preprocesses.
std::string run_step(const ToolStep& step, const TemporaryFolder& folder) {
  Flags arguments;
  for (const std::string& argument : step.arguments) {
    arguments.push_back(replace_all(argument, kWorkFolderMark, folder.path("")));
  }
  if (step.preprocesses) {
    // This is -MD, which the driver drops when it compiles for a device.
    for (const std::string& flag :
         Flags{"-dependency-file", folder.path("kernel.d"), "-MT", "kernel", "-sys-header-deps", "-v"}) {
      arguments.insert(arguments.end(), {"-Xclang", flag});
    }
  }
  ToolResult result = run_tool(step.tool, arguments);
  std::string search_list = take_search_list(result.output);
  if (result.succeeded) return search_list;
  throw Error(fmt::format("{}:\n{}", step.failure, trim(without_folder(result.output, folder))));
}

/// The trace has an empty work folder if no step preprocesses.
PreprocessorTrace run_steps(std::span<const ToolStep> steps, const TemporaryFolder& folder) {
  PreprocessorTrace trace{.start = std::chrono::system_clock::now()};
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const ToolStep& step = steps[at];
    std::future<std::string> next;
    if (step.overlaps_next) next = std::async(run_step, std::cref(steps[++at]), std::cref(folder));
    std::string search_list = run_step(step, folder);
    if (next.valid()) next.get();
    if (!step.preprocesses) continue;
    trace.search_list = std::move(search_list);
    trace.rule = content_of(folder.path("kernel.d")).value_or("");
    trace.work_folder = folder.path("");
  }
  return trace;
}

}  // namespace

std::string in_work_folder(std::string_view name) { return std::string(kWorkFolderMark).append(name); }

Flags joined(std::initializer_list<Flags> parts) {
  Flags all;
  for (const Flags& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

std::string add_source(CodeRecipe& recipe, const HipSource& source, std::string_view text) {
  for (const EmbeddedFile& file : source.headers) recipe.files[fmt::format("source/{}", file.name)] = file.text;
  std::string name = fs::path(source.name).filename();
  // clang passes the main file's bare name on to its own front end, which reads `@k` as "take options from k".
  if (name.empty() || name == "-" || name == "." || name == ".." || name.starts_with('@')) name = "kernel";
  recipe.files["source/" + name] = text;
  return in_work_folder("source/" + name);
}

void add_files_named_by(CodeRecipe& recipe, const Flags& flags) {
  std::error_code ignored;
  if (!flags.empty()) recipe.context.push_back(fs::current_path(ignored));
  for (const std::string& flag : flags) {
    const std::string path = flag.substr(flag.starts_with('@') ? 1 : flag.starts_with('-') ? flag.find('=') + 1 : 0);
    if (const std::optional<std::string> content = content_of(path)) recipe.context.push_back(sha256(*content));
  }
}

void add_link(CodeRecipe& recipe, std::string_view name) {
  recipe.machine_code_file = "kernel.co";
  recipe.steps.push_back({.tool = kLinker,
                          .arguments = {"-shared", "--no-undefined", "--threads=1", in_work_folder("kernel.o"), "-o",
                                        in_work_folder(recipe.machine_code_file)},
                          .failure = fmt::format("{} does not link", name)});
}

CompiledCode run_recipe(const CodeRecipe& recipe) {
  const std::optional<CodeCache> cache = recipe.may_be_cached ? CodeCache::open() : std::nullopt;
  const std::string key = key_of(recipe);
  if (std::optional<CompiledCode> found = cache ? cache->find(key) : std::nullopt) return std::move(*found);

  TemporaryFolder folder;
  for (const auto& [name, content] : recipe.files) folder.write(name, content);
  const PreprocessorTrace trace = run_steps(recipe.steps, folder);
  CompiledCode code;
  if (!recipe.machine_code_file.empty()) code.machine_code = folder.read(recipe.machine_code_file);
  if (!recipe.ir_file.empty()) code.ir = folder.read(recipe.ir_file);
  if (recipe.ir_file.ends_with(".ll")) code.ir = without_folder(code.ir, folder);

  if (!cache) return code;
  const auto dependencies = trace.work_folder.empty() ? std::vector<Dependency>() : dependencies_of(trace);
  if (dependencies) cache->store(key, code, *dependencies);
  return code;
}

}  // namespace wavemma
