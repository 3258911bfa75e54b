#include "wavemma/validation/golden/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "wavemma/io/arithmetic_file.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/sim/gemm/request.h"
#include "wavemma/support/error.h"
#include "wavemma/support/json_limits.h"
#include "wavemma/support/text.h"
#include "wavemma/support/version.h"
#include "wavemma/validation/golden/corrections.h"
#include "wavemma/validation/golden/digest.h"

namespace wavemma {
namespace {

using Document = nlohmann::ordered_json;

constexpr std::string_view kFormatName = "wavemma-golden";

using NamePair = std::array<std::string_view, 2>;
constexpr NamePair kKinds{"instruction", "gemm"};
constexpr auto kOwnKeys = std::to_array<std::string_view>({"format",
                                                           "version",
                                                           "written_by",
                                                           "kind",
                                                           "target",
                                                           "instruction",
                                                           "wave",
                                                           "modifiers",
                                                           "mode",
                                                           "arithmetic",
                                                           "arithmetic_model",
                                                           "own_arithmetic",
                                                           "model_revision",
                                                           "size",
                                                           "schedule",
                                                           "epilogue",
                                                           "count",
                                                           "pattern",
                                                           "seed",
                                                           "grade",
                                                           "notes",
                                                           "nan",
                                                           "tensors",
                                                           "exports"});
constexpr NamePair kNanMatches{"bits", "class"};
constexpr std::array<std::string_view, 3> kGrades{"assumed", "published", "measured"};

std::string_view name_in(const NamePair& names, auto value) { return names[static_cast<std::size_t>(value)]; }

/// A member of an object. Errors name its key.
template <class T>
T field(const Document& object, const char* key) try {
  const Document& value = object.at(key);
  if (std::is_same_v<T, Index> && !value.is_number_unsigned()) throw Error(fmt::format("'{}' is not a count", key));
  return value.get<T>();
} catch (const Document::exception&) {
  throw Error(fmt::format("'{}' is missing, or has the wrong type", key));
}

std::string text_field(const Document& object, const char* key) { return field<std::string>(object, key); }

int small_field(const Document& object, const char* key) {
  return static_cast<int>(std::clamp<Index>(field<Index>(object, key), -1, 1 << 30));
}

const Document& object_field(const Document& object, const char* key) {
  const auto member = object.find(key);
  if (member == object.end() || !member->is_object())
    throw Error(fmt::format("'{}' is missing, or is not an object", key));
  return *member;
}

template <class Enum>
Enum named_field(const Document& object, const char* key, std::span<const std::string_view> names) {
  const std::string name = text_field(object, key);
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw Error(fmt::format("'{}' is '{}', not {}", key, excerpt(name), fmt::join(names, " or ")));
  }
  return static_cast<Enum>(found - names.begin());
}

/// A set never reaches outside its folder.
std::string checked_file_name(std::string name) {
  if (name.empty() || name.starts_with('.') || name.find_first_of(std::string_view("/:\0", 3)) != std::string::npos) {
    throw Error(fmt::format("'{}' is not the plain name of a file", excerpt(name)));
  }
  return name;
}

Operation parse_operation(const Document& manifest) {
  return find_operation(text_field(manifest, "target"), text_field(manifest, "instruction"),
                        {.wave = small_field(manifest, "wave"),
                         .modifiers = text_field(manifest, "modifiers"),
                         .mode = parse_mode(text_field(manifest, "mode"))});
}

/// The model that computed D.
Arithmetic parse_model(const Document& manifest) {
  const std::string name = text_field(manifest, "arithmetic");
  if (!manifest.contains("arithmetic_model")) return find_stored_arithmetic(name);
  const Document& model = object_field(manifest, "arithmetic_model");
  if (model.value("name", Document("custom")) != name)
    throw Error("'arithmetic' is not the name of 'arithmetic_model'");
  return parse_arithmetic(model.dump());
}

/// Whether that was the instruction's own model at the time. Without the key, any other has left its note.
bool was_own_model(const Document& manifest, const Evidence& evidence) {
  if (manifest.contains("own_arithmetic")) return field<bool>(manifest, "own_arithmetic");
  return !manifest.contains("arithmetic_model") && std::ranges::none_of(evidence.notes, [](const std::string& note) {
    return note.find("stands in for the instruction's own") != std::string::npos;
  });
}

Evidence parse_evidence(const Document& manifest) {
  const Document& grade = object_field(manifest, "grade");
  Evidence evidence{named_field<Grade>(grade, "layout", kGrades), named_field<Grade>(grade, "arithmetic", kGrades)};
  if (manifest.contains("notes")) evidence.notes = field<std::vector<std::string>>(manifest, "notes");
  return evidence;
}

std::string listed_orders(const Operation& operation, std::string_view k_order) {
  std::vector<std::string> lists;
  for (const std::vector<Index>& order : k_permutations(operation, k_order)) lists.push_back(index_list_text(order));
  return fmt::format("{}", fmt::join(lists, "/"));
}

/// What a preset such as `iree` means may change; the permutation cannot. So the name is kept only while they agree.
std::string parse_k_order(const Document& schedule, const Operation& operation) {
  std::string listed = fmt::format("[{}]", replace_all(text_field(schedule, "k_permutation"), "/", "]/["));
  try {
    const std::string name = text_field(schedule, "k_order");
    return !name.empty() && k_permutations(operation, name) == k_permutations(operation, listed) ? name : listed;
  } catch (const Error&) {
    return listed;
  }
}

/// The objects of a manifest that hold a GEMM's options.
constexpr std::array kSections{std::pair{"schedule", OptionGroup::kSchedule},
                               std::pair{"epilogue", OptionGroup::kEpilogue}};

std::string key_of(const RequestOption& option) {
  return std::string(option.required_key.empty() ? option.name : option.required_key);
}

OptionValue negated_if_stored_so(const RequestOption& option, const OptionValue& value) {
  return option.stored_negated ? OptionValue(!std::get<bool>(value)) : value;
}

OptionValue parse_option(const Document& section, const RequestOption& option) {
  const auto read = [&]<class T>(const T&) { return OptionValue(field<T>(section, key_of(option).c_str())); };
  return negated_if_stored_so(option, with_value_type(option, read));
}

Json option_json(const GemmRequest& request, const RequestOption& option) {
  const OptionValue value = negated_if_stored_so(option, value_of(request, option));
  return with_value_type(option, [&]<class T>(const T&) { return Json(std::get<T>(value)); });
}

void parse_gemm(const Document& manifest, GoldenRecipe& recipe) {
  const Document& size = object_field(manifest, "size");
  recipe.size = {field<Index>(size, "m"), field<Index>(size, "n"), field<Index>(size, "k")};

  GemmRequest request;
  for (const auto& [name, group] : kSections) {
    const Document& section = object_field(manifest, name);
    for (const RequestOption& option : request_options(group)) {
      if (!option.required_key.empty() || section.contains(key_of(option)))
        set_value(request, option, parse_option(section, option));
    }
  }
  request.k_order = parse_k_order(object_field(manifest, "schedule"), recipe.datapath.operation);
  if (find_format(*request.out_format) == *recipe.datapath.d && !request.scale_block) request.out_format.reset();
  recipe.options = unchecked_options(request);
}

void parse_files(const Document& document, Manifest& manifest) {
  const Document& tensors = object_field(document, "tensors");
  GoldenRecipe& recipe = manifest.recipe;
  const bool has_block = recipe.options.schedule.scaling.block != ScaleBlock();
  for (const Operand operand : kGemmOperands) {
    const bool is_outer =
        has_block && (is_scale(operand) || operand == Operand::kZeroB) && tensors.contains(name_of(operand));
    if (!is_outer && !recipe.has(operand)) continue;
    const Document& tensor = object_field(tensors, std::string(name_of(operand)).c_str());
    manifest.tensors[operand] = {&find_format(text_field(tensor, "format")), field<std::vector<Index>>(tensor, "shape"),
                                 text_field(tensor, "sha256")};
    manifest.files.tensors[operand] = checked_file_name(text_field(tensor, "file"));
    const Format* format = manifest.tensors[operand].format;
    const bool holds_weights = operand == Operand::kB && format->is_integer() && !recipe.datapath.d->is_integer();
    if (is_outer || (has_block && holds_weights)) recipe.outer[operand] = format;
  }
  const Document& exports = object_field(document, "exports");
  for (const auto& item : exports.items()) {
    manifest.files.exports[checked_file_name(item.key())] = text_field(item.value(), "sha256");
  }
}

/// A sparse operand stores fewer values than K, so one of the two is enough.
void check_depth(const Manifest& manifest, Index k) {
  const std::vector<Index>& a = manifest.tensors.at(Operand::kA).shape;
  const std::vector<Index>& b = manifest.tensors.at(Operand::kB).shape;
  if ((!a.empty() && a.back() == k) || (!b.empty() && b.front() == k)) return;
  throw Error(fmt::format("'size' does not fit the shapes of a and b, {} and {}", shape_text(a), shape_text(b)));
}

void check_extent(const Manifest& manifest) {
  const std::optional<GemmSize>& size = manifest.recipe.size;
  const std::vector<Index>& shape = manifest.tensors.at(Operand::kD).shape;
  if (size ? shape == std::vector{size->m, size->n} : shape.size() == 3 && shape.front() == manifest.recipe.count)
    return;
  throw Error(fmt::format("'{}' does not fit the shape of d, {}", size ? "size" : "count", shape_text(shape)));
}

/// An epilogue that names the instruction's own format is stored like one that names none, and judged so when read.
NanMatch stored_nan_match(const GoldenSet& set) {
  GemmOptions options = set.recipe.options;
  if (result_format(set.recipe.datapath, options.epilogue) == *set.recipe.datapath.d) options.epilogue.format = nullptr;
  return nan_match_for(set.evidence, options);
}

Json tensors_json(const GoldenSet& set, const SetFiles& files) {
  Json tensors = Json::object();
  for (const Operand operand : kGemmOperands) {
    if (!set.has(operand)) continue;
    const Tensor& tensor = set[operand];
    Json record = Json::object({{"format", tensor.format->name}, {"shape", Json::array_of(tensor.shape)}});
    if (files.tensors.contains(operand)) record.set("file", files.tensors.at(operand));
    tensors.set(name_of(operand), record.set("sha256", digest_of(tensor)));
  }
  return tensors;
}

}  // namespace

void set_datapath(Json& object, const Datapath& datapath) {
  const Operation& operation = datapath.operation;
  object.set("target", operation.instruction->target->name)
      .set("instruction", operation.instruction->mnemonic)
      .set("wave", operation.instruction->wave)
      .set("modifiers", to_string(operation.modifiers))
      .set("mode", to_string(operation.mode))
      .set("arithmetic", datapath.arithmetic.name);
  if (!is_built_in(datapath.arithmetic.name)) object.set("arithmetic_model", arithmetic_json(datapath.arithmetic));
}

void set_gemm(Json& object, const Datapath& datapath, const GemmSize& size, const GemmOptions& options,
              const Format& d) {
  GemmRequest request = to_request(options);
  request.k_order = k_order_of(datapath.operation, options.schedule);
  request.out_format = d.name;
  object.set("size", Json::object({{"m", size.m}, {"n", size.n}, {"k", size.k}}));
  for (const auto& [name, group] : kSections) {
    Json section = Json::object();
    for (const RequestOption& option : request_options(group)) {
      if (value_of(request, option) == OptionValue()) continue;
      section.set(key_of(option), option_json(request, option));
      if (option.name == "k_order") section.set("k_permutation", listed_orders(datapath.operation, *request.k_order));
    }
    object.set(name, section);
  }
}

std::string manifest_text(const GoldenSet& set, const SetFiles& files, const Json& foreign_keys) {
  const GoldenRecipe& recipe = set.recipe;
  Json manifest = Json::object({{"format", kFormatName},
                                {"version", kManifestVersion},
                                {"written_by", fmt::format("wavemma {}", version())},
                                {"kind", name_in(kKinds, recipe.size.has_value())}});
  set_datapath(manifest, set.uncorrected.value_or(recipe.datapath));
  manifest.set("own_arithmetic", recipe.datapath.arithmetic.name == recipe.datapath.operation.arithmetic)
      .set("model_revision", set.uncorrected ? 0 : kModelRevision);
  if (recipe.size) {
    set_gemm(manifest, recipe.datapath, *recipe.size, recipe.options, *set.d.format);
  } else {
    manifest.set("count", recipe.count);
  }
  manifest.set("pattern", name_of(recipe.pattern.pattern)).set("seed", recipe.pattern.seed);
  set_evidence(manifest, set.evidence);
  manifest.set("nan", name_in(kNanMatches, stored_nan_match(set)));
  Json exports = Json::object();
  for (const auto& [name, digest] : files.exports) exports.set(name, Json::object({{"sha256", digest}}));
  manifest.set("tensors", tensors_json(set, files)).set("exports", exports);
  Document whole = Document::parse(manifest.text());
  whole.update(Document::parse(foreign_keys.text()));
  return whole.dump(2) + '\n';
}

Manifest parse_manifest(std::string_view text) {
  check_json(text);
  const Document document = Document::parse(text);
  if (!document.is_object()) throw Error("it is not a JSON object");
  if (text_field(document, "format") != kFormatName) throw Error(fmt::format("its 'format' is not '{}'", kFormatName));
  if (const auto version = field<Index>(document, "version"); version != kManifestVersion) {
    throw Error(fmt::format("it has version {}, and this wavemma reads version {}; use a newer one", version,
                            kManifestVersion));
  }
  const Operation operation = parse_operation(document);
  const Arithmetic model = parse_model(document);
  const Evidence evidence = parse_evidence(document);
  const bool is_old = !document.contains("model_revision") || field<Index>(document, "model_revision") == 0;
  Manifest manifest{
      .recipe = {.datapath =
                     is_old && was_own_model(document, evidence) ? Datapath(operation) : Datapath(operation, model),
                 .pattern = {find_pattern(text_field(document, "pattern")), field<std::uint64_t>(document, "seed")}},
      .evidence = evidence};
  if (is_old) manifest.uncorrected = before_corrections(manifest.recipe.datapath, model);
  if (named_field<bool>(document, "kind", kKinds)) {
    parse_gemm(document, manifest.recipe);
  } else {
    manifest.recipe.count = field<Index>(document, "count");
  }
  parse_files(document, manifest);
  for (const auto& [key, value] : document.items()) {
    if (std::ranges::count(kOwnKeys, key) == 0) manifest.foreign_keys.set(key, Json::parse(value.dump()));
  }
  check_extent(manifest);
  if (manifest.recipe.size) check_depth(manifest, manifest.recipe.size->k);
  return manifest;
}

}  // namespace wavemma
