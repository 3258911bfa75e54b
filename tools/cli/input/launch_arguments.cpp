#include "tools/cli/input/launch_arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/isa/formats/number.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using Kind = KernelArgument::Kind;

constexpr const char* kForms =
    "write in:FILE, out:FILE:FORMAT:SHAPE, inout:FILE:RESULT, FORMAT:VALUE (such as i32:64 or f32:0.5), null, "
    "struct:FIELD,FIELD or bytes:HEX";

/// The text before its last colon, and the text after.
std::pair<std::string_view, std::string_view> split_last(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || colon == 0 || colon + 1 == text.size()) throw Error(kForms);
  return {text.substr(0, colon), text.substr(colon + 1)};
}

/// The result may be a tensor by name, as in `c.npy:results.safetensors:c`.
std::pair<std::string_view, std::string_view> split_inout(std::string_view specs) {
  const auto [input, output] = split_last(specs);
  const std::size_t colon = input.rfind(':');
  if (colon == std::string_view::npos || !input.ends_with(".safetensors")) return {input, output};
  return {specs.substr(0, colon), specs.substr(colon + 1)};
}

Code parse_scalar(const Format& format, std::string_view text) {
  if (has_hex_prefix(text) && text.find_first_of("pP") == std::string_view::npos) {
    const std::optional<Code> code = parse_hex(text);
    if (!code || *code > format.code_mask())
      throw Error(fmt::format("the code must have at most {} bits", format.width()));
    return *code;
  }
  if (Code code = 0; format == kU64) {  // Its upper half is beyond parse_integer.
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), code);
    if (error == std::errc() && end == text.data() + text.size()) return code;
  }
  if (format.is_integer()) {
    const std::optional<std::int64_t> value = parse_integer(text);
    const Encoded encoded = encode_checked(format, Number::from_integer(value.value_or(0)));
    if (!value || encoded.overflowed)
      throw Error(fmt::format("the value must be a whole number that fits {}", format.name));
    return encoded.code;
  }
  const Tensor value = parse_text_matrix(text, "the value", {.expected = &format});
  if (value.entries() != 1 || value.untyped) throw Error("the value must be one number");
  const Encoded encoded = encode_checked(format, decode(*value.format, value.at(0)));
  if (encoded.overflowed) throw Error(fmt::format("the value is too large for {}", format.name));
  return encoded.code;
}

const Format& scalar_format(std::string_view name) try { return find_format(name); } catch (const Error&) {
  throw Error(kForms);
}

}  // namespace

LaunchArguments::LaunchArguments(std::span<const std::string> texts, const std::string& kernel_file)
    : files_{{"FILE", kernel_file}} {
  for (const std::string& text : texts) {
    try {
      arguments_.push_back(parse(text));
    } catch (const Error& error) {
      throw Error(fmt::format("--arg {}: {}", excerpt(text, 200), error.what()));
    }
  }
  guard_files(files_);
  std::vector<std::string> specs(outputs_.size());
  std::ranges::transform(outputs_, specs.begin(), &TensorOutput::spec);
  check_tensor_outputs(specs);
}

bool LaunchArguments::replaces_input(const TensorOutput& output) const {
  return std::ranges::any_of(replaced_inputs_,
                             [&](const std::string& input) { return overwrites(output.spec, input); });
}

std::span<const Index> LaunchArguments::shape_of(const KernelArgument& buffer) const {
  return std::ranges::find(tensors_, buffer.memory.data(), [](const Tensor& tensor) { return tensor.bytes.data(); })
      ->shape;
}

KernelArgument LaunchArguments::parse(std::string_view text) {
  if (to_lower(text) == "null") return {};
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || colon + 1 == text.size()) throw Error(kForms);
  const std::string kind = to_lower(text.substr(0, colon));
  std::string_view rest = text.substr(colon + 1);
  if (kind == "in") return add_input(rest);
  if (kind == "out") return add_output(rest);
  if (kind == "inout") return add_inout(rest);
  if (kind == "bytes") return add_bytes(rest);
  if (kind == "struct") {
    if (rest.starts_with('{') && rest.ends_with('}')) rest = rest.substr(1, rest.size() - 2);
    std::vector<KernelArgument> fields;
    for (const std::string_view field : split(rest, ',')) fields.push_back(parse(trim(field)));
    return struct_argument(std::move(fields));
  }
  if (kind == "bool" || kind == "i1") {
    if (rest != "0" && rest != "1" && rest != "false" && rest != "true")
      throw Error("the value must be 0, 1, false or true");
    return scalar_argument(kU8, rest == "1" || rest == "true" ? 1 : 0);
  }
  const Format& format = scalar_format(kind);
  return scalar_argument(format, parse_scalar(format, rest));
}

/// The kernel may use its copy as scratch memory.
KernelArgument LaunchArguments::add_input(std::string_view spec) {
  for (const std::string& path : input_paths(spec)) files_.push_back({"--arg", path});
  guard_files(files_);  // Now, since reading standard input a second time would only find it empty.
  Tensor& tensor = tensors_.emplace_back(read_tensor(spec));
  return {.kind = Kind::kInOut,
          .memory = tensor.bytes,
          .format = tensor.format,
          .name = std::string(spec),
          .format_is_default = tensor.format_is_default};
}

KernelArgument LaunchArguments::add_output(std::string_view spec) {
  const auto [typed_path, shape] = split_last(spec);
  const auto [path, format] = split_last(typed_path);
  Tensor& tensor = tensors_.emplace_back(Tensor{.format = &find_format(format), .shape = parse_shape(shape)});
  if (tensor.format->width() % 8 != 0) throw Error("a kernel packs values narrower than a byte; give the output as u8");
  const Index bytes = tensor_bytes(*tensor.format, tensor.shape, path);
  check_memory(static_cast<double>(bytes), "it");
  tensor.bytes = Bytes(bytes);
  save_last_tensor_as(path);
  return {.kind = Kind::kOutput, .memory = tensor.bytes, .format = tensor.format, .name = std::string(path)};
}

KernelArgument LaunchArguments::add_inout(std::string_view specs) {
  const auto [input, output] = split_inout(specs);
  const std::size_t input_file = files_.size();
  KernelArgument argument = add_input(input);
  if (overwrites(output, input)) {
    files_.erase(files_.begin() + static_cast<Index>(input_file));  // It is asked for.
    replaced_inputs_.emplace_back(input);
  }
  save_last_tensor_as(output);
  return argument;
}

KernelArgument LaunchArguments::add_bytes(std::string_view hex) {
  Bytes& bytes = tensors_.emplace_back().bytes = Bytes(hex.size() / 2);
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    const std::optional<Code> byte = hex.size() % 2 == 0 ? parse_hex(hex.substr(i, 2)) : std::nullopt;
    if (!byte) throw Error("write two hex digits for each byte, the lowest address first");
    bytes[i / 2] = static_cast<std::byte>(*byte);
  }
  return {.kind = Kind::kBytes, .memory = bytes};
}

void LaunchArguments::save_last_tensor_as(std::string_view spec) {
  files_.push_back({"--arg", output_path(spec), true});
  outputs_.push_back({std::string(spec), tensors_.back()});
}

}  // namespace wavemma
