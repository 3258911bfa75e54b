#include "wavemma/io/tensors/tensor_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <optional>

#include "wavemma/io/files/input_file.h"
#include "wavemma/io/files/zip.h"
#include "wavemma/io/tensors/npy.h"
#include "wavemma/io/tensors/recorded_format.h"
#include "wavemma/io/tensors/safetensors.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;

enum class Kind { kUnknown, kNpy, kNpz, kSafetensors, kShardIndex, kText, kRaw };

struct Extension {
  std::string_view text;
  Kind kind = Kind::kUnknown;
  char separator = ' ';
};

constexpr auto kExtensions = std::to_array<Extension>({{".npy", Kind::kNpy},
                                                       {".npz", Kind::kNpz},
                                                       {".safetensors", Kind::kSafetensors},
                                                       {".index.json", Kind::kShardIndex},
                                                       {".csv", Kind::kText, ','},
                                                       {".tsv", Kind::kText, '\t'},
                                                       {".txt", Kind::kText},
                                                       {".bin", Kind::kRaw},
                                                       {".raw", Kind::kRaw}});

Extension extension_of(std::string_view path) {
  const std::string lower = to_lower(path);
  const auto* known = std::ranges::find_if(kExtensions, [&](const Extension& e) { return lower.ends_with(e.text); });
  return known == kExtensions.end() ? Extension{} : *known;
}

struct Spec {
  std::string_view path;
  std::string_view suffix;  ///< After the colon: a tensor's name if the file has names, and Claims.
};

/// What a suffix says about a tensor.
struct Claims {
  const Format* format = nullptr;
  std::optional<std::vector<Index>> shape;
  bool hex = false;
};

bool starts_with_format(std::string_view suffix) try {
  return !find_format(suffix.substr(0, suffix.find(':'))).name.empty();
} catch (const Error&) {
  return false;
}

bool file_exists(std::string_view path) {
  std::error_code error;
  return fs::exists(path, error) && !fs::is_directory(path, error);
}

Spec split_at(std::string_view spec, std::size_t colon) { return {spec.substr(0, colon), spec.substr(colon + 1)}; }

/// For a file that need not exist, only the spelling tells where its name ends.
Spec split_output(std::string_view spec) {
  if (file_exists(spec)) return {spec};
  for (auto colon = spec.find(':'); colon != std::string_view::npos; colon = spec.find(':', colon + 1)) {
    const Spec parts = split_at(spec, colon);
    if (parts.path == "-" || extension_of(parts.path).kind != Kind::kUnknown || parts.suffix == "hex" ||
        starts_with_format(parts.suffix)) {
      return parts;
    }
  }
  return {spec};
}

/// The longest name of an existing file wins.
Spec split_input(std::string_view spec) {
  if (file_exists(spec)) return {spec};
  for (auto colon = spec.rfind(':'); colon != std::string_view::npos && colon > 0; colon = spec.rfind(':', colon - 1)) {
    if (file_exists(spec.substr(0, colon))) return split_at(spec, colon);
  }
  return split_output(spec);
}

Claims parse_claims(const Spec& spec, Kind kind) try {
  Claims claims;
  if (spec.suffix.empty()) return claims;
  for (const std::string_view field : split(spec.suffix, ':')) {
    const bool is_shape = field.find_first_of("0123456789") == 0;
    const bool is_hex = field == "hex";
    if (is_shape ? claims.shape.has_value() : !is_hex && claims.format != nullptr) {
      throw Error(fmt::format("':{}' is one too many; write FILE:FORMAT:SHAPE", field));
    }
    if (is_shape) claims.shape = parse_shape(field);
    if (is_hex) claims.hex = true;
    if (!is_shape && !is_hex) claims.format = &find_format(field);
  }
  if (claims.hex && kind != Kind::kText) throw Error("':hex' is only for text files");
  return claims;
} catch (const Error& error) {
  throw Error(fmt::format("{}:{}: {}", spec.path, spec.suffix, error.what()));
}

/// After a file's name, `fp8` is OCP's format. But an instruction that reads FNUZ has `fp8` in its name too.
void refuse_ambiguous_fp8(const Spec& spec, const Format* expected) {
  if (expected == nullptr || (*expected != kE4m3Fnuz && *expected != kE5m2Fnuz)) return;
  const std::string suffix = to_lower(spec.suffix);
  for (const auto& [alias, fnuz] : {std::pair{"fp8", &kE4m3Fnuz}, {"bf8", &kE5m2Fnuz}}) {
    if (std::ranges::count(split(suffix, ':'), alias) == 0) continue;
    throw Error(fmt::format("{}:{}: {} may mean {}, as on this target, or OCP's {}; write one of these instead",
                            spec.path, spec.suffix, alias, fnuz->name, find_format(alias).name));
  }
}

/// Files that people mistake for tensor files.
void reject_archives(InputFile& file) {
  const std::string_view start = file.peek(4);
  if (start.size() >= 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5) {
    file.fail("this is a Python pickle; save the array with numpy.save or safetensors");
  }
  if (start.starts_with("\x1f\x8b")) file.fail("this is compressed; unpack it, or read it through <(zcat FILE)");
}

Kind input_kind(InputFile& file, const Spec& spec) {
  const Kind named = extension_of(spec.path).kind;
  if (file.peek(kNpyMagic.size()) == kNpyMagic) return Kind::kNpy;
  // Raw data can begin like anything else, but only raw data needs a shape.
  const bool raw = (named == Kind::kRaw || named == Kind::kUnknown) && starts_with_format(spec.suffix) &&
                   !spec.suffix.ends_with(":hex");
  if (raw && spec.suffix.find(':') != std::string_view::npos) return Kind::kRaw;
  if (looks_like_safetensors(file)) return Kind::kSafetensors;
  if (looks_like_zip(file)) return Kind::kNpz;
  if (raw && !has_hex_prefix(file.peek(2))) return Kind::kRaw;
  if (named != Kind::kSafetensors) reject_archives(file);
  return named == Kind::kUnknown ? Kind::kText : named;
}

Tensor read_raw(InputFile& file, const Claims& claims) {
  if (claims.format == nullptr || !claims.shape) {
    file.fail("raw data needs its format and shape after the file name, as in a.bin:bf16:64x64");
  }
  Tensor tensor{.format = claims.format, .shape = *claims.shape};
  const std::string what = fmt::format("a {} array of {}{}", shape_text(tensor.shape), tensor.format->name,
                                       tensor.format->width() < 8 ? " at one code per byte" : "");
  tensor.bytes = file.read(tensor_bytes(*tensor.format, tensor.shape, file.name()), what);
  file.expect_end(what);
  return tensor;
}

Tensor read_text(InputFile& file, const Claims& claims, ReadOptions options) {
  options.hex = options.hex || claims.hex;
  if (claims.format != nullptr) options.stated = claims.format;
  // A file is never a typed one-liner, with or without its last line end.
  return parse_text_matrix(file.read_text() + '\n', file.name(), options);
}

void apply_claims(const InputFile& file, const Claims& claims, Tensor& tensor) {
  if (claims.format != nullptr) {
    if (*tensor.format != *claims.format && *tensor.format != code_format(*claims.format)) {
      file.fail(fmt::format("it holds {}, not {} or its codes in {}", tensor.format->name, claims.format->name,
                            code_format(*claims.format).name));
    }
    tensor.format = claims.format;
    tensor.untyped = false;
  }
  if (claims.shape && *claims.shape != tensor.shape) {
    const bool flat = std::ranges::count_if(tensor.shape, [](Index size) { return size != 1; }) <= 1;
    if (!flat || tensor_bytes(*tensor.format, *claims.shape, file.name()) != std::ssize(tensor.bytes)) {
      file.fail(fmt::format("its shape is {}, not {}", shape_text(tensor.shape), shape_text(*claims.shape)));
    }
    tensor.shape = *claims.shape;
  }
  check_tensor(tensor, file.name());
}

/// Parts `NAME:FORMAT:SHAPE` after the name, which may have colons itself, or be left out.
Spec split_member(std::string_view suffix, std::span<const std::string> names) {
  const auto is_name = [&](std::string_view text) { return std::ranges::find(names, text) != names.end(); };
  if (is_name(suffix)) return {suffix};
  for (auto colon = suffix.rfind(':'); colon != std::string_view::npos && colon > 0;
       colon = suffix.rfind(':', colon - 1)) {
    if (is_name(suffix.substr(0, colon))) return split_at(suffix, colon);
  }
  return starts_with_format(suffix) ? Spec{"", suffix} : Spec{suffix};
}

/// From a file whose tensors have names.
Tensor read_member(InputFile& file, Kind kind, const Spec& spec) {
  std::string name;
  Claims claims;
  const ChooseMember choose = [&](std::span<const std::string> names) {
    const auto [wanted, rest] = split_member(spec.suffix, names);
    name = find_member(file, names, wanted);
    claims = parse_claims({fmt::format("{}:{}", spec.path, name), rest}, kind);
    return name;
  };
  Tensor tensor = kind == Kind::kNpz           ? read_npz(file, choose)
                  : kind == Kind::kSafetensors ? read_safetensors(file, choose)
                                               : read_sharded_safetensors(file, choose);
  apply_golden_format(file, name, tensor);
  apply_claims(file, claims, tensor);
  return tensor;
}

Kind output_kind(const Spec& spec) {
  const Kind named = extension_of(spec.path).kind;
  if (named == Kind::kUnknown) {
    if (spec.suffix.ends_with("hex")) return Kind::kText;
    if (starts_with_format(spec.suffix)) return Kind::kRaw;
    if (spec.path == "-") return Kind::kText;
    if (!fs::path(spec.path).has_extension()) return Kind::kNpy;
  } else if (named != Kind::kNpz && named != Kind::kShardIndex) {
    return named;
  }
  throw Error(fmt::format("{}: cannot tell what to write; end the name in .npy, .safetensors, .csv, .tsv, .txt or .bin",
                          spec.path));
}

std::vector<std::string> stored_tensor_names(InputFile& file) try {
  return looks_like_safetensors(file) ? read_safetensors_names(file) : std::vector<std::string>();
} catch (const Error&) {
  // Raw data can begin like safetensors.
  if (file.name().ends_with(".safetensors")) throw;
  return {};
}

}  // namespace

Tensor read_tensor(std::string_view spec, ReadOptions options) {
  const Spec parts = split_input(spec);
  InputFile file(parts.path);
  const Kind kind = input_kind(file, parts);
  const bool has_members = kind == Kind::kSafetensors || kind == Kind::kNpz || kind == Kind::kShardIndex;
  // A member's own name may be `fp8`.
  if (!has_members || parts.suffix.find(':') != std::string::npos) refuse_ambiguous_fp8(parts, options.expected);
  if (has_members) return read_member(file, kind, parts);
  const Claims claims = parse_claims(parts, kind);
  Tensor tensor = kind == Kind::kNpy   ? read_npy(file)
                  : kind == Kind::kRaw ? read_raw(file, claims)
                                       : read_text(file, claims, options);
  if (kind == Kind::kNpy) apply_golden_format(file, "", tensor);
  tensor.format_is_default =
      kind != Kind::kNpy && claims.format == nullptr && !tensor.untyped && tensor.format->width() == 64;
  apply_claims(file, claims, tensor);
  return tensor;
}

bool names_a_file(std::string_view spec) {
  const std::string_view path = split_input(spec).path;
  std::error_code error;
  if (path == "-" || fs::exists(path, error) || extension_of(path).kind != Kind::kUnknown) return true;
  if (spec.find_first_of("[{;,\n") != std::string_view::npos) return false;
  const std::string extension = fs::path(path).extension().string();
  const bool word_extension = extension.size() > 2 && extension.find_first_of("0123456789 ") == std::string::npos;
  return word_extension || path.find('/') != std::string_view::npos;
}

Tensor read_tensor_or_text(std::string_view argument, std::string_view source_name, ReadOptions options) {
  return names_a_file(argument) ? read_tensor(argument, options) : parse_text_matrix(argument, source_name, options);
}

OutputFile open_tensor_output(std::string_view spec) {
  const Spec parts = split_output(spec);
  if (const Kind kind = output_kind(parts); kind == Kind::kSafetensors) {
    protect_other_tensors(parts.path, {output_tensor_name(spec)});
  } else {
    protect_other_tensors(parts.path);
    parse_claims(parts, kind);
  }
  return OutputFile(parts.path);
}

void write_tensor(OutputFile& file, std::string_view spec, const Tensor& tensor) {
  const Spec parts = split_output(spec);
  const Kind kind = output_kind(parts);
  if (kind == Kind::kSafetensors) {
    const NamedTensor named{output_tensor_name(spec), &tensor};
    return write_safetensors(file, {&named, 1});
  }
  const Claims claims = parse_claims(parts, kind);
  if ((claims.format != nullptr && *claims.format != *tensor.format) ||
      claims.shape.value_or(tensor.shape) != tensor.shape) {
    throw Error(fmt::format("{}: the tensor to write is {}:{}", spec, tensor.format->name, shape_text(tensor.shape)));
  }
  if (kind == Kind::kNpy) return write_npy(file, tensor);
  if (kind == Kind::kText) return write_text_matrix(file, tensor, {extension_of(parts.path).separator, claims.hex});
  check_tensor(tensor, file.name());
  file.write(tensor.bytes);
}

void write_tensor(std::string_view spec, const Tensor& tensor) {
  OutputFile file = open_tensor_output(spec);
  write_tensor(file, spec, tensor);
  file.commit();
}

OutputFile open_shared_output(std::span<const std::string> specs) {
  std::set<std::string> names;
  for (const std::string& spec : specs) {
    const Spec parts = split_output(spec);
    if (output_kind(parts) == Kind::kSafetensors && !parts.suffix.empty() && names.emplace(parts.suffix).second)
      continue;
    throw Error(
        fmt::format("{} are the same file; give each its own, or a name in one safetensors file: FILE.safetensors:NAME",
                    fmt::join(specs, " and ")));
  }
  const Spec first = split_output(specs.front());
  protect_other_tensors(first.path, names);
  return OutputFile(first.path);
}

std::string output_tensor_name(std::string_view spec) {
  const std::string_view name = split_output(spec).suffix;
  return std::string(name.empty() ? "tensor" : name);
}

std::string spec_with_format(std::string_view spec, const Format& format) {
  const Spec parts = split_input(spec);
  std::vector<std::string_view> fields = split(parts.suffix, ':');
  std::erase(fields, "");
  // An unsigned type, as in a.bin:u16:64x64, only said how wide the codes are.
  const auto type = std::ranges::find_if(fields, [&](std::string_view field) {
    return starts_with_format(field) && find_format(field) == code_format(format);
  });
  if (type == fields.end()) {
    fields.push_back(format.name);
  } else {
    *type = format.name;
  }
  return fmt::format("{}:{}", parts.path, fmt::join(fields, ":"));
}

std::string input_path(std::string_view spec) { return std::string(split_input(spec).path); }

std::string output_path(std::string_view spec) { return std::string(split_output(spec).path); }

std::vector<std::string> input_paths(std::string_view spec) {
  std::vector<std::string> paths{input_path(spec)};
  if (std::error_code error; extension_of(paths[0]).kind == Kind::kShardIndex && fs::is_regular_file(paths[0], error)) {
    InputFile index(paths[0]);
    std::ranges::copy(shard_paths(index), std::back_inserter(paths));
  }
  return paths;
}

bool overwrites(std::string_view output_spec, std::string_view input_spec) {
  const std::string_view input = split_input(input_spec).path;
  return same_file(split_output(output_spec).path, input == "-" ? "/dev/stdin" : input);
}

void protect_other_tensors(std::string_view path, const std::set<std::string>& written) {
  constexpr std::string_view kAdvice = "choose another file, or delete this one";
  if (std::error_code error; path == "-" || !fs::is_regular_file(path, error)) return;
  InputFile file(path);
  if (looks_like_zip(file)) {
    file.fail(fmt::format("writing it would lose a zip archive, such as a PyTorch checkpoint; {}", kAdvice));
  }
  for (const std::string& name : stored_tensor_names(file)) {
    if (!written.contains(name))
      file.fail(fmt::format("writing it would lose its {}; {}", member_label(name), kAdvice));
  }
}

}  // namespace wavemma
