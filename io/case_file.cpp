#include "wavemma/io/case_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "wavemma/isa/formats/number.h"
#include "wavemma/support/error.h"
#include "wavemma/support/json_limits.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using Value = nlohmann::ordered_json;

constexpr std::string_view kNotRecorded = "-";

std::string dump(const Value& value) { return value.dump(-1, ' ', false, Value::error_handler_t::replace); }

// Reading JSON.

Value parse_object(std::string_view line) {
  if (line.size() > kMaxCaseBytes) throw Error(fmt::format("the line is longer than {} bytes", kMaxCaseBytes));
  // The parser would stop at it, as if the line ended there.
  if (line.find('\0') != std::string_view::npos) throw Error("the line is not text: it has a zero byte");
  constexpr std::string_view kExpected = "a case is one JSON object on one line";
  if (const std::optional<JsonFault> fault = find_json_fault(line)) {
    if (!fault->offset) throw Error(fault->cause);
    const std::size_t offset = *fault->offset;
    if (offset >= line.size()) throw Error(fmt::format("the line ends before its JSON does; {}", kExpected));
    throw Error(
        fmt::format("bad JSON at column {}, at '{}'; {}", offset + 1, excerpt(line.substr(offset), 20), kExpected));
  }
  Value value = Value::parse(line);
  if (!value.is_object()) throw Error(fmt::format("found '{}'; {}", excerpt(line), kExpected));
  return value;
}

/// Null if the key is absent or its value is `null`.
const Value* member(const Value& object, std::string_view key) {
  const auto found = object.find(std::string(key));
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

[[noreturn]] void refuse(std::string_view key, const Value& value, std::string_view expected) {
  throw Error(fmt::format("{} must be {}, not {}", key, expected, excerpt(dump(value))));
}

std::string_view as_text(std::string_view key, const Value& value, std::string_view expected = "a string") {
  if (!value.is_string()) refuse(key, value, expected);
  return value.get_ref<const std::string&>();
}

int as_integer(std::string_view key, const Value& value) {
  const double number = value.is_number() ? value.get<double>() : NAN;
  if (number != std::trunc(number) || std::abs(number) > 1e9) refuse(key, value, "a small whole number");
  return static_cast<int>(number);
}

bool as_flag(std::string_view key, const Value& value) {
  if (!value.is_boolean() && value != 0 && value != 1) refuse(key, value, "true or false");
  return value == true || value == 1;
}

std::string_view required_text(const Value& object, std::string_view key) {
  const Value* value = member(object, key);
  if (value == nullptr || trim(as_text(key, *value)).empty()) throw Error(fmt::format("the case has no {}", key));
  return as_text(key, *value);
}

/// For keys that only describe a case, which may hold anything.
std::string description(const Value& object, std::string_view key) {
  const Value* value = member(object, key);
  if (value == nullptr) return "";
  return value->is_string() ? value->get<std::string>() : dump(*value);
}

/// A slip in a key would change the case unseen. Only the line itself may have keys of its author's.
void refuse_unknown_keys(const Value& line, std::string_view key, std::span<const std::string_view> known) {
  const Value* object = member(line, key);
  if (object == nullptr || !object->is_object()) return;
  for (auto item = object->begin(); item != object->end(); ++item) {
    if (std::ranges::find(known, item.key()) != known.end()) continue;
    throw Error(fmt::format("{}.{} is unknown; the keys are {}", key, excerpt(item.key()), fmt::join(known, ", ")));
  }
}

void refuse_respelled_keys(const Value& line, std::span<const std::string_view> known) {
  for (auto item = line.begin(); item != line.end(); ++item) {
    const std::string plain = replace_all(to_lower(trim(item.key())), "-", "_");
    if (plain == item.key() || std::ranges::find(known, plain) == known.end()) continue;
    throw Error(fmt::format("the key '{}' must be written '{}'", excerpt(item.key()), plain));
  }
}

// Reading a case.

constexpr std::array<std::string_view, 10> kLineKeys{
    "id", "target", "instruction", "wave", "modifiers", "mode", "assembler_rejects", "source", "element", "registers"};
constexpr std::array<std::string_view, 3> kModeKeys{"fp16_ovfl", "fp_round", "fp_denorm"};
constexpr std::array<std::string_view, 7> kElementKeys{"a", "b", "c", "d", "index", "scale_a", "scale_b"};
constexpr std::array<std::string_view, 8> kRegistersKeys{"a", "b", "c", "d", "index", "scale_a", "scale_b", "d_before"};

Mode read_mode(const Value& fields) {
  if (!fields.is_object()) refuse("mode", fields, R"(an object such as {"fp16_ovfl":1})");
  Mode mode;
  for (const std::string_view name : kModeKeys) {
    const Value* value = member(fields, name);
    if (value == nullptr) continue;
    const bool flag = name == "fp16_ovfl" && value->is_boolean();
    set_mode_field(mode, name, flag ? int{value->get<bool>()} : as_integer(name, *value));
  }
  return mode;
}

Operation read_operation(const Value& line) {
  OperationOptions options;
  if (const Value* wave = member(line, "wave")) options.wave = as_integer("wave", *wave);
  if (const Value* modifiers = member(line, "modifiers")) options.modifiers = as_text("modifiers", *modifiers);
  if (const Value* mode = member(line, "mode")) options.mode = read_mode(*mode);
  const Value* by_hand = member(line, "assembler_rejects");
  if (by_hand != nullptr && as_flag("assembler_rejects", *by_hand)) options.encoding = Encoding::kByHand;
  const std::string_view target = required_text(line, "target");
  return find_operation(target, required_text(line, "instruction"), options);
}

Code read_code(std::string_view place, std::string_view word, int width) {
  const std::optional<Code> code = parse_hex(word);
  if (code && (width == 64 || *code >> width == 0)) return *code;
  throw Error(fmt::format("{}: '{}' is not a hex code of at most {} bits", place, excerpt(word), width));
}

/// Null for an operand that is rightly absent.
const Value* find_operand_value(const Operation& op, const Value& operands, Operand operand, std::string_view key) {
  const Value* value = member(operands, key);
  const bool optional = is_accumulator(operand);
  if (value != nullptr && !op.instruction->has(operand)) {
    throw Error(fmt::format("{} has no operand {}", op.instruction->mnemonic, key));
  }
  if (value == nullptr && op.instruction->has(operand) && !optional) {
    throw Error(fmt::format("operand {} of {} is missing", key, op.instruction->mnemonic));
  }
  return value;
}

int codes_in_element(const Instruction& i, Operand operand) {
  if (operand == Operand::kA || operand == Operand::kIndex) return i.products();
  if (is_scale(operand)) return i.k / i.scale_block;
  return operand == Operand::kB ? i.k : 1;
}

std::vector<Code> read_codes(const Operation& op, const Value& element, Operand operand) {
  const Value* value = find_operand_value(op, element, operand, name_of(operand));
  if (value == nullptr) return {};
  const std::string place = fmt::format("element.{}", name_of(operand));
  const std::vector<std::string_view> words = split_words(as_text(place, *value, "a string of hex codes"));
  if (operand == Operand::kD && words.size() == 1 && words.front() == kNotRecorded) return {};
  std::vector<Code> codes;
  codes.reserve(words.size());
  for (const std::string_view word : words) codes.push_back(read_code(place, word, op.format(operand).width()));
  if (const int count = codes_in_element(*op.instruction, operand); std::ssize(codes) != count) {
    throw Error(fmt::format("{} has {} code(s); {} takes {}", place, codes.size(), op.instruction->mnemonic, count));
  }
  return codes;
}

ElementCase read_element(const Operation& op, const Value& element, bool with_d) {
  const auto codes = [&](Operand operand) { return read_codes(op, element, operand); };
  const auto one_code = [&](Operand operand) {
    const std::vector<Code> found = codes(operand);
    return found.empty() ? std::nullopt : std::optional(found.front());
  };
  return {.operands = {.a = codes(Operand::kA),
                       .b = codes(Operand::kB),
                       .c = one_code(Operand::kC).value_or(0),
                       .index = codes(Operand::kIndex),
                       .scale_a = codes(Operand::kScaleA),
                       .scale_b = codes(Operand::kScaleB)},
          .d = with_d ? one_code(Operand::kD) : std::nullopt};
}

/// WaveOperands keeps the destination's earlier content as its operand D.
std::string_view input_key(Operand operand) { return operand == Operand::kD ? "d_before" : name_of(operand); }

/// Words may be `-` only if there is a `recorded` to say so in.
Registers read_registers(const Operation& op, const Value& operands, Operand operand, std::string_view key,
                         std::vector<bool>* recorded = nullptr) {
  const Value* list = find_operand_value(op, operands, operand, key);
  if (list == nullptr) return {};
  if (!list->is_array()) refuse(fmt::format("registers.{}", key), *list, "a list with a string for each register");
  Registers registers = Registers::zeros(op.register_count(operand), op.instruction->wave);
  if (std::cmp_not_equal(list->size(), registers.count())) {
    throw Error(fmt::format("registers.{} has {} register(s); {} takes {} in a wave of {}", key, list->size(),
                            to_string(op), registers.count(), registers.lanes));
  }
  for (int reg = 0; reg < registers.count(); ++reg) {
    const std::string place = fmt::format("registers.{}[{}]", key, reg);
    const std::vector<std::string_view> words = split_words(as_text(place, (*list)[reg], "a string of hex words"));
    if (words.size() != 1 && std::ssize(words) != registers.lanes) {
      throw Error(fmt::format("{} has {} words; give one for each of the {} lanes, or one for all", place, words.size(),
                              registers.lanes));
    }
    for (int lane = 0; lane < registers.lanes; ++lane) {
      const std::string_view word = words[words.size() == 1 ? 0 : lane];
      if (recorded != nullptr) recorded->push_back(word != kNotRecorded);
      if (recorded == nullptr || recorded->back()) registers.at(reg, lane) = read_code(place, word, 32);
    }
  }
  return registers;
}

RegistersCase read_wave(const Operation& op, const Value& registers, bool with_d) {
  RegistersCase wave;
  for (const Operand operand : kAllOperands) {
    wave.operands[operand] = read_registers(op, registers, operand, input_key(operand));
  }
  if (with_d) wave.d = read_registers(op, registers, Operand::kD, "d", &wave.recorded);
  return wave;
}

Case read_case(const Value& line, bool with_d) {
  refuse_respelled_keys(line, kLineKeys);
  refuse_unknown_keys(line, "mode", kModeKeys);
  refuse_unknown_keys(line, "element", kElementKeys);
  refuse_unknown_keys(line, "registers", kRegistersKeys);
  Case read{.id = description(line, "id"), .operation = read_operation(line), .source = description(line, "source")};
  const Value* element = member(line, "element");
  const Value* registers = member(line, "registers");
  if ((element == nullptr) == (registers == nullptr)) {
    throw Error(fmt::format("a case has either element or registers; this has {}", element ? "both" : "neither"));
  }
  if (element != nullptr) {
    if (!element->is_object()) refuse("element", *element, "an object of operands");
    read.data = read_element(read.operation, *element, with_d);
  } else {
    if (!registers->is_object()) refuse("registers", *registers, "an object of operands");
    read.data = read_wave(read.operation, *registers, with_d);
  }
  return read;
}

// Writing.

std::string codes_text(const Format& format, std::span<const Code> codes) {
  std::string text;
  for (const Code code : codes) text.append(text.empty() ? "" : " ").append(to_hex(format, code));
  return text;
}

Value registers_value(const Registers& registers, const std::vector<bool>& recorded = {}) {
  Value list = Value::array();
  std::string text;
  for (std::size_t word = 0; word < registers.words.size(); ++word) {
    if (!text.empty()) text += ' ';
    if (recorded.empty() || recorded[word]) {
      for (int shift = 28; shift >= 0; shift -= 4) text += "0123456789abcdef"[(registers.words[word] >> shift) & 15];
    } else {
      text += kNotRecorded;
    }
    if ((word + 1) % registers.lanes == 0) list.push_back(std::exchange(text, {}));
  }
  return list;
}

void write_names(Value& line, const Instruction& instruction) {
  line["target"] = instruction.target->name;
  line["instruction"] = instruction.mnemonic;
  line["wave"] = instruction.wave;
}

void write_settings(Value& line, const Operation& op) {
  if (const std::string modifiers = to_string(op.modifiers); !modifiers.empty()) line["modifiers"] = modifiers;
  if (op.mode.fp16_ovfl) line["mode"]["fp16_ovfl"] = 1;
  if (op.mode.fp_round != Mode{}.fp_round) line["mode"]["fp_round"] = op.mode.fp_round;
  if (op.mode.fp_denorm != Mode{}.fp_denorm) line["mode"]["fp_denorm"] = op.mode.fp_denorm;
  if (op.encoding == Encoding::kByHand) line["assembler_rejects"] = true;
}

void write_inputs(Value& line, const Operation& op, const ElementOperands& operands) {
  const auto write = [&](Operand operand, std::span<const Code> codes) {
    if (!codes.empty()) line["element"][std::string(name_of(operand))] = codes_text(op.format(operand), codes);
  };
  write(Operand::kA, operands.a);
  write(Operand::kB, operands.b);
  write(Operand::kC, {&operands.c, 1});
  write(Operand::kIndex, operands.index);
  write(Operand::kScaleA, operands.scale_a);
  write(Operand::kScaleB, operands.scale_b);
}

void write_inputs(Value& line, const Operation& /*op*/, const WaveOperands& operands) {
  for (const Operand operand : kAllOperands) {
    if (operands[operand].present())
      line["registers"][std::string(input_key(operand))] = registers_value(operands[operand]);
  }
}

void write_result(Value& line, const Case& written) {
  const auto* element = std::get_if<ElementCase>(&written.data);
  const auto* wave = std::get_if<RegistersCase>(&written.data);
  if (element != nullptr && element->d) line["element"]["d"] = to_hex(*written.operation.instruction->d, *element->d);
  if (wave != nullptr && wave->d.present()) line["registers"]["d"] = registers_value(wave->d, wave->recorded);
  if (!written.evidence) return;
  line["grade"] = Value::parse(grades_json(*written.evidence).text());
  // Not `notes`, which may be a key of the file's author.
  if (!written.evidence->notes.empty()) line["grade_notes"] = written.evidence->notes;
}

}  // namespace

Case parse_case(std::string_view line) { return CaseLine(line).parse(); }

std::string format_case(const Case& written) {
  Value line{{"id", written.id}};
  write_names(line, *written.operation.instruction);
  write_settings(line, written.operation);
  if (!written.source.empty()) line["source"] = written.source;
  std::visit([&](const auto& data) { write_inputs(line, written.operation, data.operands); }, written.data);
  write_result(line, written);
  return dump(line);
}

struct CaseLine::Document {
  Value line;
};

CaseLine::CaseLine(std::string_view line) : document_(new Document{.line = parse_object(line)}) {}

CaseLine::~CaseLine() = default;

Json CaseLine::id() const {
  const Value* id = member(document_->line, "id");
  return id == nullptr ? Json() : Json::parse(dump(*id));
}

bool CaseLine::is_computed() const { return member(document_->line, "grade") != nullptr; }

Case CaseLine::parse() const { return read_case(document_->line, true); }

Case CaseLine::parse_inputs() const { return read_case(document_->line, false); }

std::string CaseLine::with_result(const Case& computed) const {
  Value line = document_->line;
  write_names(line, *computed.operation.instruction);
  // The mnemonic does not imply the modifiers that another name may have.
  const std::string modifiers = to_string(computed.operation.modifiers);
  if (modifiers != to_string(parse_modifiers(description(line, "modifiers")))) line["modifiers"] = modifiers;
  line.erase("error");
  line.erase("grade_notes");
  write_result(line, computed);
  return dump(line);
}

}  // namespace wavemma
