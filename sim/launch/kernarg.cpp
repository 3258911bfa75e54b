#include "wavemma/sim/launch/kernarg.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using Kind = KernelArgument::Kind;
using Leaves = std::vector<const KernelArgument*>;
using Addresses = std::function<std::uint64_t(const KernelArgument&)>;

bool is_buffer(const KernelArgument& argument) {
  return argument.kind == Kind::kInput || argument.kind == Kind::kOutput || argument.kind == Kind::kInOut;
}

bool is_pointer(const KernelArgument& argument) {
  return is_buffer(argument) || argument.kind == Kind::kNull || argument.kind == Kind::kAddress;
}

void append_leaves(const KernelArgument& argument, Leaves& leaves) {
  if (argument.kind != Kind::kStruct) leaves.push_back(&argument);
  for (const KernelArgument& field : argument.fields) append_leaves(field, leaves);
}

Leaves leaves_of(std::span<const KernelArgument> arguments) {
  Leaves leaves;
  for (const KernelArgument& argument : arguments) append_leaves(argument, leaves);
  return leaves;
}

std::string label(const KernelArgument& part, std::size_t position) {
  return part.name.empty() ? fmt::format("argument {}", position + 1)
                           : fmt::format("argument {} ({})", position + 1, part.name);
}

std::string describe(const KernelParameter& parameter) {
  if (parameter.fields.empty())
    return parameter.kind == "global_buffer" ? "pointer" : quantity(parameter.bytes, "byte");
  std::vector<std::string_view> types;
  for (const ParameterField& field :
       std::span(parameter.fields).first(std::min<std::size_t>(parameter.fields.size(), 32)))
    types.push_back(field.type);
  if (types.size() < parameter.fields.size()) types.emplace_back("...");
  return types.size() == 1 ? std::string(types.front()) : fmt::format("struct {{{}}}", fmt::join(types, ", "));
}

std::string_view describe(const KernelArgument& argument) {
  if (argument.kind == Kind::kScalar) return argument.format->name;
  if (argument.kind == Kind::kBytes) return "bytes";
  return argument.kind == Kind::kNull ? "null" : "a buffer";
}

/// C++ wraps bf16, f16 and fp8 in structs that the IR knows as integers, so a narrow float fits an integer of its size.
bool fits(const KernelArgument& argument, const ParameterField& field) {
  if (argument.kind == Kind::kBytes) return false;
  if (is_pointer(argument))
    return field.type == "pointer" || (argument.kind == Kind::kNull && field.type.ends_with("pointer"));
  const Format& format = *argument.format;
  if (format.storage_bytes() != field.bytes) return false;
  if (!field.type.starts_with('i')) return format.name == field.type;
  return field.type == "i1" ? argument.code <= 1 : format.is_integer() || format.width() <= 16;
}

std::uint64_t value_of(const KernelArgument& leaf, const Addresses& address_of) {
  return is_buffer(leaf) ? address_of(leaf) : leaf.code;
}

struct Struct {
  std::vector<std::byte> bytes;  ///< Without padding at the end.
  std::size_t alignment = 1;

  [[nodiscard]] bool fills(std::int64_t size) const {
    // A type may ask for more alignment than its fields do.
    return std::ssize(bytes) <= size &&
           size - std::ssize(bytes) < (size % 16 == 0 && size > 16         ? 16
                                       : std::cmp_greater(size, alignment) ? static_cast<std::int64_t>(alignment)
                                                                           : 1);
  }
};

/// As C lays out a struct of them.
Struct laid_out(const Leaves& leaves, const Addresses& address_of) {
  Struct result;
  for (const KernelArgument* const leaf : leaves) {
    if (leaf->kind == Kind::kBytes) {
      result.bytes.insert(result.bytes.end(), leaf->memory.begin(), leaf->memory.end());
      continue;
    }
    const std::size_t size = is_pointer(*leaf) ? 8 : leaf->format->storage_bytes();
    const std::uint64_t value = value_of(*leaf, address_of);
    result.alignment = std::max(result.alignment, size);
    result.bytes.resize((result.bytes.size() + size - 1) / size * size + size);
    std::memcpy(&result.bytes[result.bytes.size() - size], &value, size);
  }
  return result;
}

void pass_argument(const KernelArgument& argument, std::size_t position, const KernelParameter& parameter,
                   std::span<std::byte> to, const Addresses& address_of) {
  const auto refusal = [&](std::string_view cause) {
    const bool is_typed = !parameter.fields.empty() || parameter.kind == "global_buffer";
    return Error(fmt::format("{} {}, but the parameter{}{}", label(argument, position), cause,
                             is_typed ? "'s type is " + describe(parameter) : "",
                             fmt::format(fmt::runtime(is_typed ? " ({} bytes)" : " has {} bytes"), parameter.bytes)));
  };
  const Leaves leaves = leaves_of({&argument, 1});
  if (argument.kind == Kind::kBytes || parameter.fields.empty()) {
    const Struct given = laid_out(leaves, address_of);
    if (argument.kind == Kind::kScalar && parameter.kind == "global_buffer")
      throw refusal(fmt::format("is {}", describe(argument)));
    if (argument.kind == Kind::kStruct ? !given.fills(parameter.bytes) : std::ssize(given.bytes) != parameter.bytes)
      throw refusal(fmt::format("has {} bytes", given.bytes.size()));
    std::ranges::copy(given.bytes, to.begin());
    return;
  }
  std::size_t used = 0;
  for (const ParameterField& field : parameter.fields) {
    const KernelArgument* const leaf = used < leaves.size() ? leaves[used] : nullptr;
    if (leaf == nullptr || !fits(*leaf, field)) {
      if (field.may_be_padding) continue;
      if (leaf == nullptr) throw refusal("has too few fields");
      throw refusal(leaf == &argument ? fmt::format("is {}", describe(*leaf))
                                      : fmt::format("has {} as field {}", describe(*leaf), used + 1));
    }
    const std::uint64_t value = value_of(*leaf, address_of);
    if (field.offset + field.bytes <= std::ssize(to))
      std::memcpy(&to[field.offset], &value, std::min<std::size_t>(field.bytes, sizeof value));
    ++used;
  }
  if (used < leaves.size()) throw refusal("has too many fields");
}

/// The types in a C++ function's demangled name; none for a name that is not mangled.
std::vector<std::string_view> parameter_types(std::string_view name) {
  std::vector<std::string_view> types;
  if (!name.ends_with(')')) return types;
  std::size_t end = name.size() - 1;
  for (std::size_t i = end, depth = 0; i-- > 0;) {
    const char c = name[i];
    if (depth == 0 && (c == ',' || c == '(')) {
      types.insert(types.begin(), trim(name.substr(i + 1, std::exchange(end, i) - i - 1)));
      if (c == '(') break;
    }
    if (c == ')' || c == '>') ++depth;
    if (c == '(' || c == '<') --depth;
  }
  return types;
}

/// NumPy's default types are 64 bits wide, and a kernel would read such an array as other numbers without a word.
void check_element_type(const KernelArgument& argument, std::size_t position, std::string_view type) {
  if (!is_buffer(argument) || argument.kind == Kind::kOutput || argument.format == nullptr ||
      argument.format->width() != 64)
    return;
  const std::string element = replace_all(replace_all(type, " const", ""), " volatile", "");
  if (argument.format_is_default && element != (argument.format->is_integer() ? "long*" : "double*"))
    throw Error(fmt::format("{} is text, which has no type; name the one that the kernel reads, as in {}:f32",
                            label(argument, position), argument.name));
  constexpr std::array kNarrow{"float*", "int*",    "unsigned int*",    "_Float16*",       "__half*",
                               "half*",  "__bf16*", "std::bfloat16_t*", "__hip_bfloat16*", "hip_bfloat16*"};
  const bool may_be_words = argument.format->is_integer() && !argument.format->is_signed;
  if (std::ranges::find(kNarrow, element) == kNarrow.end() || may_be_words) return;
  throw Error(fmt::format("{} holds {}, but the parameter's type is {}; convert it, or pass its bytes as u8",
                          label(argument, position), argument.format->name, type));
}

}  // namespace

std::vector<NamedBuffer> buffers_in(std::span<const KernelArgument> arguments) {
  std::vector<NamedBuffer> buffers;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    for (const KernelArgument* const leaf : leaves_of(arguments.subspan(position, 1))) {
      if (is_buffer(*leaf)) buffers.push_back({leaf, label(*leaf, position), buffers.size()});
    }
  }
  return buffers;
}

std::vector<std::byte> explicit_arguments(const KernelInfo& kernel, std::int64_t declared_bytes,
                                          std::span<const KernelArgument> arguments, const Addresses& address_of) {
  std::vector<const KernelParameter*> parameters;
  std::int64_t bytes = 0;
  if (kernel.parameters) {
    for (const KernelParameter& parameter : *kernel.parameters) {
      if (is_hidden(parameter)) continue;
      parameters.push_back(&parameter);
      bytes = std::max(bytes, parameter.offset + parameter.bytes);
    }
  }
  const bool is_undescribed =
      !kernel.parameters || (kernel.parameters->empty() && std::max(kernel.kernarg_bytes, declared_bytes) > 0);
  const bool is_whole = arguments.size() == 1 && parameters.size() > 1 &&
                        (arguments[0].kind == Kind::kBytes || arguments[0].kind == Kind::kStruct);
  if (is_undescribed || is_whole) {
    Struct all = laid_out(leaves_of(arguments), address_of);
    if (is_undescribed || all.fills(bytes) || (arguments[0].kind == Kind::kBytes && std::ssize(all.bytes) > bytes)) {
      if (is_whole) all.bytes.resize(bytes);
      return std::move(all.bytes);
    }
  }
  if (arguments.size() != parameters.size()) {
    std::vector<std::string> types(parameters.size());
    std::ranges::transform(parameters, types.begin(),
                           [](const KernelParameter* parameter) { return describe(*parameter); });
    throw Error(fmt::format("the kernel {} takes {} ({}), not {}", kernel.demangled,
                            quantity(std::ssize(types), "argument"), fmt::join(types, ", "), arguments.size()));
  }
  const std::vector<std::string_view> types = parameter_types(kernel.demangled);
  std::vector<std::byte> segment(bytes);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    for (const KernelArgument* const leaf : leaves_of(arguments.subspan(i, 1)))
      check_element_type(*leaf, i, types.size() == arguments.size() ? types[i] : "");
    pass_argument(arguments[i], i, *parameters[i],
                  std::span(segment).subspan(parameters[i]->offset, parameters[i]->bytes), address_of);
  }
  return segment;
}

}  // namespace wavemma
