#include "wavemma/io/arithmetic_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <ranges>

#include "wavemma/io/files/input_file.h"
#include "wavemma/isa/operation.h"
#include "wavemma/sim/model_choice.h"
#include "wavemma/support/error.h"
#include "wavemma/support/json_limits.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using Document = nlohmann::ordered_json;
using Keys = std::vector<std::string_view>;

constexpr std::string_view kFormatName = "wavemma-arithmetic";
constexpr std::int64_t kMostBytes = 1 << 20;
/// Built-in models that are newer than version 1 of the format, so that a stored model may have the same name.
constexpr std::array kOnceFreeNames{"cdna4-fp8", "cdna4-f6f4", "cdna4-fma"};

/// Comments are allowed, since people edit these files.
Document parse_document(std::string_view text) {
  try {
    check_json(text, /*allow_comments=*/true);
  } catch (const Error& error) {
    throw Error(fmt::format("a model is one JSON object: {}", error.what()));
  }
  return Document::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

[[noreturn]] void refuse(const Document& object, const char* key, std::string_view expected) {
  if (!object.contains(key)) throw Error(fmt::format("'{}' is missing; it must be {}", key, expected));
  throw Error(fmt::format("'{}' must be {}, not {}", key, expected, excerpt(object[key].dump())));
}

void check_keys(const Document& object, const Keys& known, std::string_view owner) {
  for (const auto& item : object.items()) {
    if (std::ranges::find(known, item.key()) != known.end()) continue;
    throw Error(fmt::format("{} has no '{}'; its keys are {}", owner, excerpt(item.key()), fmt::join(known, ", ")));
  }
}

std::string text_at(const Document& object, const char* key, std::optional<std::string_view> if_absent = {}) {
  if (!object.contains(key) && if_absent) return std::string(*if_absent);
  if (!object.contains(key) || !object[key].is_string()) refuse(object, key, "a string");
  return object[key];
}

/// Calls read(item) for each item of an array of objects. Errors say which it was.
void for_each_object(const Document& object, const char* key, const auto& read) {
  if (!object.contains(key)) return;
  const Document& items = object[key];
  if (!items.is_array() || !std::ranges::all_of(items, &Document::is_object)) refuse(object, key, "a list of objects");
  for (std::size_t i = 0; i < items.size(); ++i) {
    try {
      read(items[i]);
    } catch (const Error& error) {
      throw Error(fmt::format("{}[{}]: {}", key, i, error.what()));
    }
  }
}

/// A name goes into messages, manifests and C headers as it is.
std::string read_name(const Document& object) {
  const std::string name = text_at(object, "name", "custom");
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyz0123456789-_.+ ";
  if (name.empty() || name.size() > 80 || to_lower(name).find_first_not_of(kAllowed) != std::string::npos)
    refuse(object, "name", "1 to 80 letters, digits, spaces or any of -_.+");
  return name;
}

StepAlgorithm read_algorithm(const Document& object) {
  Keys names;
  for (const StepAlgorithm& algorithm : step_algorithms()) {
    names.push_back(algorithm_name(algorithm));
    if (object.contains("algorithm") && object["algorithm"] == std::string(names.back())) return algorithm;
  }
  refuse(object, "algorithm", fmt::format("one of {}", fmt::join(names, ", ")));
}

int read_value(const Document& object, const ModelParameter& parameter) {
  const std::string key(parameter.name);
  for (const int value : parameter.values) {
    if (object.contains(key) && object[key] == Document::parse(parameter_json(parameter, value).text())) return value;
  }
  refuse(object, key.c_str(), "one of " + replace_all(values_text(parameter, parameter.values), "none", "null"));
}

std::string read_inputs(const Operation& operation, const Document& pair) {
  const std::string text = pair.is_string() ? pair.get<std::string>() : pair.dump();
  const std::vector<std::string_view> names = split(text, '*');
  if (names.size() != 2) throw Error(fmt::format("'inputs' has '{}', not a pair such as e4m3fn*e5m2", excerpt(text)));
  return inputs_name(with_formats(operation, {.a = &find_format(trim(names[0])), .b = &find_format(trim(names[1]))}));
}

ServedInstruction read_instruction(const Document& object) {
  check_keys(object, {"target", "instruction", "inputs", "cases"}, "an instruction");
  const Operation operation =
      find_operation(find_target(text_at(object, "target")).name, text_at(object, "instruction"));
  ServedInstruction entry{std::string(operation.instruction->target->name), operation.instruction->mnemonic};
  const Document inputs = object.value("inputs", Document::array());
  if (!inputs.is_array()) refuse(object, "inputs", "a list");
  for (const Document& pair : inputs) entry.inputs.push_back(read_inputs(operation, pair));
  const Document cases = object.value("cases", Document(0U));
  if (!cases.is_number_unsigned() || cases.get<std::int64_t>() < 0) refuse(object, "cases", "a count");
  entry.cases = cases;
  return entry;
}

void read_evidence(const Document& object, Arithmetic& model) {
  for_each_object(object, "instructions",
                  [&](const Document& item) { model.instructions.push_back(read_instruction(item)); });
  if (object.contains("measured") && !object["measured"].is_boolean()) refuse(object, "measured", "true or false");
  if (text_at(object, "fitted", "") == parameters_text(model)) {
    model.measured = object.value("measured", false);
  } else {
    for (ServedInstruction& entry : model.instructions) entry.cases = 0;
  }
}

Arithmetic read_model(const Document& object, Keys keys) {
  Arithmetic model{
      .name = read_name(object), .summary = text_at(object, "summary", ""), .algorithm = read_algorithm(object)};
  keys.insert(keys.end(), {"name", "summary", "algorithm"});
  for (const ModelParameter& parameter : parameters_of(model.algorithm)) keys.push_back(parameter.name);
  keys.insert(keys.end(), {"instructions", "fitted", "measured"});
  check_keys(object, keys, fmt::format("a model with the algorithm '{}'", algorithm_name(model.algorithm)));

  for (const ModelParameter& parameter : parameters_of(model.algorithm)) {
    if (parameter.name == "step_length" || object.contains(parameter.name))
      parameter.set(model, read_value(object, parameter));
  }
  if (const int groups = group_count(model.algorithm); model.step_length != 0 && groups > model.step_length)
    throw Error(fmt::format("'groups' is {}, but may be at most 'step_length', {}", groups, model.step_length));
  read_evidence(object, model);

  if (!is_built_in(model.name)) return model;
  const Arithmetic& built_in = find_arithmetic(model.name);
  const bool differs = parameters_text(model) != parameters_text(built_in);
  if (differs && std::ranges::count(kOnceFreeNames, built_in.name) == 0)
    throw Error(fmt::format("the built-in model '{}' has other numbers; give this one another 'name'", built_in.name));
  model.name = differs ? model.name + "-file" : built_in.name;
  return model;
}

bool overlap(const ServedInstruction& x, const ServedInstruction& y) {
  return x.target == y.target && x.mnemonic == y.mnemonic &&
         (x.inputs.empty() || y.inputs.empty() || std::ranges::find_first_of(x.inputs, y.inputs) != x.inputs.end());
}

Arithmetic read_set(const Document& object) {
  check_keys(object, {"format", "version", "name", "summary", "models"}, "a set of models");
  Arithmetic set{.name = read_name(object), .summary = text_at(object, "summary", "")};
  std::vector<ServedInstruction> taken;
  for_each_object(object, "models", [&](const Document& item) {
    const Arithmetic& member = set.members.emplace_back(read_model(item, {}));
    if (member.instructions.empty()) refuse(item, "instructions", "a list of those that the model is for");
    for (const ServedInstruction& entry : member.instructions) {
      if (std::ranges::any_of(taken, [&](const ServedInstruction& other) { return overlap(entry, other); }))
        throw Error(fmt::format("{} on {} already has a model", entry.mnemonic, entry.target));
      taken.push_back(entry);
    }
  });
  if (set.members.empty()) refuse(object, "models", "a list of at least one model");
  return set;
}

Json instruction_json(const ServedInstruction& entry) {
  Json object = Json::object({{"target", entry.target}, {"instruction", entry.mnemonic}});
  if (!entry.inputs.empty()) object.set("inputs", Json::array_of(entry.inputs));
  if (entry.cases > 0) object.set("cases", entry.cases);
  return object;
}

Json with_model(Json object, const Arithmetic& model) {
  object.set("name", model.name);
  if (!model.summary.empty()) object.set("summary", model.summary);
  if (!model.members.empty()) return object;
  object.set("algorithm", algorithm_name(model.algorithm));
  for (const ModelParameter& parameter : parameters_of(model.algorithm))
    object.set(parameter.name, parameter_json(parameter, parameter.get(model)));
  if (model.instructions.empty()) return object;

  object.set("instructions", Json::array_of(std::views::transform(model.instructions, instruction_json)));
  if (std::ranges::any_of(model.instructions, [](const ServedInstruction& entry) { return entry.cases > 0; }))
    object.set("fitted", parameters_text(model)).set("measured", model.measured);
  return object;
}

}  // namespace

Arithmetic load_arithmetic(std::string_view name_or_path) {
  const std::string path(name_or_path);
  const bool is_file = path.find_first_of("./") != std::string::npos || access(path.c_str(), F_OK) == 0;
  if (is_built_in(path) || !is_file) return find_arithmetic(path);
  const std::string text = read_text_file(path, kMostBytes);
  try {
    return parse_arithmetic(text);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path, error.what()));
  }
}

Arithmetic parse_arithmetic(std::string_view text) {
  const Document document = parse_document(text);
  if (!document.is_object()) throw Error("a model is one JSON object");
  if (document.value("format", Document()) != std::string(kFormatName))
    refuse(document, "format", fmt::format("\"{}\"", kFormatName));
  if (document.value("version", Document()) != kArithmeticFileVersion)
    refuse(document, "version", fmt::format("{} for this release of wavemma", kArithmeticFileVersion));
  return document.contains("models") ? read_set(document) : read_model(document, {"format", "version"});
}

Json arithmetic_json(const Arithmetic& model) {
  Json object = with_model(Json::object({{"format", kFormatName}, {"version", kArithmeticFileVersion}}), model);
  if (model.members.empty()) return object;
  Json members = Json::array();
  for (const Arithmetic& member : model.members) members.push(with_model(Json::object(), member));
  return object.set("models", members);
}

std::string arithmetic_text(const Arithmetic& model) { return arithmetic_json(model).text(2) + '\n'; }

Json parameter_json(const ModelParameter& parameter, int value) {
  if (parameter.type == ModelParameter::Type::kName) return parameter.names[value];
  if (parameter.type == ModelParameter::Type::kFlag) return value != 0;
  return parameter.type == ModelParameter::Type::kNumberOrNone && value == parameter.values.back() ? Json()
                                                                                                   : Json(value);
}

bool is_built_in(std::string_view model_name) {
  return std::ranges::count(arithmetic_models(), to_lower(model_name), &Arithmetic::name) > 0;
}

}  // namespace wavemma
