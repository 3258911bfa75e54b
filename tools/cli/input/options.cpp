#include "tools/cli/input/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

bool is_instruction_name(const std::string& name) {
  return std::ranges::any_of(all_targets(), [&](const Target& target) {
    try {
      return find_operation(target.name, name).instruction != nullptr;
    } catch (const Error&) {
      return false;
    }
  });
}

/// Refuses what is likely meant for another option.
std::string instruction_name(const Argument& argument) {
  const std::string& name = argument.text;
  if (name.find(", ") != std::string::npos)
    throw Error("INSTR is a name, without operands; 'wavemma run --asm LINE --dump FILE' runs a line of assembly");
  if (is_target_name(name)) throw Error(fmt::format("{} is not an instruction; a target goes after -t", name));
  if (std::error_code ignored; std::filesystem::exists(name, ignored) && !is_instruction_name(name))
    throw Error(fmt::format("unknown instruction '{}'; a file goes after its option", excerpt(name, 200)));
  return name;
}

Options add_option(CommandLine& line, GemmRequest& request, const RequestOption& option) {
  if (option.name == "instruction") return line.add(option.value, request.instruction, option.help, instruction_name);
  std::string synopsis = (option.name == "target" ? "-t," : "") + flag_of(option.name);
  if (!option.value.empty()) synopsis += fmt::format(" {}", option.value);
  const auto bind = [&]<class Field>(Field GemmRequest::* field) {
    using Value = typename FieldOf<Field>::Value;
    if constexpr (std::is_integral_v<Value> && !std::is_same_v<Value, bool>) {
      return line.add(synopsis, request.*field, option.help, IntegerIn{option.least, option.most});
    } else {
      return line.add(synopsis, request.*field, option.help);
    }
  };
  return std::visit(bind, option.field).file(option.name == "arithmetic" ? FileUse::kRead : FileUse::kNone);
}

}  // namespace

Options add_options(CommandLine& line, GemmRequest& request, std::initializer_list<RequestField> fields) {
  Options added;
  for (const RequestField& field : fields) added = added + add_option(line, request, option_for(field));
  return added;
}

Options add_group(CommandLine& line, GemmRequest& request, OptionGroup group) {
  Options added;
  for (const RequestOption& option : request_options(group)) added = added + add_option(line, request, option);
  return added;
}

void add_datapath(CommandLine& line, GemmRequest& request) {
  add_group(line, request, OptionGroup::kInstruction);
  add_group(line, request, OptionGroup::kFormats);
  add_group(line, request, OptionGroup::kArithmetic);
}

Options add_schedule(CommandLine& line, GemmRequest& request) {
  line.section("Schedule");
  const Options schedule = add_group(line, request, OptionGroup::kSchedule);
  line.section("Epilogue");
  return schedule + add_group(line, request, OptionGroup::kEpilogue);
}

Options add_format(CommandLine& line, std::optional<OutputFormat>& format) {
  return line.add("--format text|json", format, "The form of the report. Default: text.");
}

Options add_colour(CommandLine& line, ColourUse& use) {
  return line.add("--color auto|always|never", use, "Use colour. Default: on a terminal, unless NO_COLOR is set.");
}

Options add_seed(CommandLine& line, std::uint64_t& seed) {
  return line.add("--seed N", seed, "The random seed. It gives the same data on every machine. Default: 0.");
}

GemmSize gemm_size(const Argument& argument) {
  const std::vector<Index> sizes = sizes_in(argument);
  if (sizes.size() != 3) argument.refuse("MxNxK with sizes of at least 1, such as 512x512x512");
  for (std::size_t i = 0; i < 3; ++i)
    (void)tensor_bytes(kF32, std::array{sizes[i], sizes[(i + 1) % 3]}, argument.option);
  return {sizes[0], sizes[1], sizes[2]};
}

}  // namespace wavemma
