#include "wavemma/io/tensors/safetensors.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <new>
#include <nlohmann/json.hpp>
#include <utility>

#include "wavemma/io/tensors/recorded_format.h"
#include "wavemma/support/error.h"
#include "wavemma/support/json_limits.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr Index kLengthBytes = 8;
constexpr std::uint64_t kMaxJsonBytes = 100'000'000;
constexpr JsonLimits kHeaderLimits{.nesting = 8, .keys = kMaxJsonBytes};
constexpr const char* kMetadataKey = "__metadata__";

struct Dtype {
  std::string_view name;
  const Format* format;
};

constexpr auto kDtypes = std::to_array<Dtype>({{"F64", &kF64},
                                               {"F32", &kF32},
                                               {"F16", &kF16},
                                               {"BF16", &kBf16},
                                               {"F8_E4M3", &kE4m3Fn},
                                               {"F8_E5M2", &kE5m2},
                                               {"F8_E4M3FNUZ", &kE4m3Fnuz},
                                               {"F8_E5M2FNUZ", &kE5m2Fnuz},
                                               {"F8_E8M0", &kE8m0},
                                               {"F4", &kE2m1},
                                               {"I64", &kI64},
                                               {"I32", &kI32},
                                               {"I16", &kI16},
                                               {"I8", &kI8},
                                               {"U64", &kU64},
                                               {"U32", &kU32},
                                               {"U16", &kU16},
                                               {"U8", &kU8},
                                               {"BOOL", &kI8}});

struct Entry {
  std::string name;
  std::string dtype;
  std::vector<Index> shape;
  Index begin = 0;
  Index end = 0;
  std::string recorded_format;  ///< Of raw codes. May be empty.
};

/// The key in the metadata for the format of a tensor's raw codes.
std::string format_key(std::string_view name) { return fmt::format("wavemma.format.{}", name); }

nlohmann::json read_json_header(InputFile& file) {
  if (file.peek(1).empty()) file.fail("the file is empty");
  const auto length = load_entry<std::uint64_t>(file.read(kLengthBytes, "the header's length").data(), 0);
  if (length > kMaxJsonBytes) {
    file.fail(fmt::format("this is not a safetensors file: its header would take {} bytes, and the limit is {}", length,
                          kMaxJsonBytes));
  }
  const Bytes bytes = file.read(static_cast<Index>(length), "the header");
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const std::optional<JsonFault> fault = find_json_fault(text, /*allow_comments=*/false, kHeaderLimits);
  if (!fault) return nlohmann::json::parse(text);
  if (!fault->offset) file.fail("in the header, " + fault->cause);
  file.fail(fmt::format("the header is not valid JSON, at its byte {}", *fault->offset));
}

Entry parse_entry(const InputFile& file, const std::string& name, const nlohmann::json& fields) {
  const auto fail = [&](std::string_view key) {
    file.fail(fmt::format("{} has no valid '{}'", member_label(name), key));
  };
  const auto sizes = [&](const char* key) {
    const auto is_size = [](const nlohmann::json& size) {
      return size.is_number_unsigned() && std::in_range<Index>(size.get<std::uint64_t>());
    };
    const auto list = fields.find(key);
    if (list == fields.end() || !list->is_array() || !std::all_of(list->begin(), list->end(), is_size)) fail(key);
    return list->get<std::vector<Index>>();
  };
  if (!fields.contains("dtype") || !fields["dtype"].is_string()) fail("dtype");
  const std::vector<Index> offsets = sizes("data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) fail("data_offsets");
  return {name, fields["dtype"].get<std::string>(), sizes("shape"), offsets[0], offsets[1]};
}

/// In the order of their data, which they must cover without gap or overlap.
std::vector<Entry> read_entries(InputFile& file) try {
  const nlohmann::json header = read_json_header(file);
  if (!header.is_object()) file.fail("the header is not a JSON object");
  std::vector<Entry> entries;
  for (const auto& item : header.items()) {
    if (item.key() != kMetadataKey) entries.push_back(parse_entry(file, item.key(), item.value()));
  }
  if (const auto metadata = header.find(kMetadataKey); metadata != header.end()) {
    for (Entry& entry : entries) {
      const auto recorded = metadata->find(format_key(entry.name));
      if (recorded != metadata->end() && recorded->is_string()) entry.recorded_format = recorded->get<std::string>();
    }
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
  Index end = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != end) {
      file.fail(fmt::format("{} starts at offset {}, but the data before it ends at {}", member_label(entry.name),
                            entry.begin, end));
    }
    end = entry.end;
  }
  return entries;
} catch (const std::bad_alloc&) {
  file.fail("there is not enough memory for the header");
}

std::vector<std::string> names_of(std::span<const Entry> entries) {
  std::vector<std::string> names;
  for (const Entry& entry : entries) names.push_back(entry.name);
  std::ranges::sort(names);
  return names;
}

const Format& format_of(const InputFile& file, const Entry& entry) {
  std::vector<std::string_view> names;
  for (const Dtype& dtype : kDtypes) {
    if (dtype.name == entry.dtype) return *dtype.format;
    names.push_back(dtype.name);
  }
  file.fail(fmt::format("{} has the dtype {}; these can be read: {}", member_label(entry.name), excerpt(entry.dtype),
                        fmt::join(names, ", ")));
}

std::vector<std::byte> pack_nibbles(std::span<const std::byte> codes) {
  std::vector<std::byte> packed(codes.size() / 2);
  for (std::size_t i = 0; i < packed.size(); ++i) packed[i] = codes[2 * i] | (codes[2 * i + 1] << 4);
  return packed;
}

/// PyTorch's fp4 type is a pair of neighbours in a row.
bool is_saved_packed(const Tensor& tensor) {
  return *tensor.format == kE2m1 && !tensor.shape.empty() && tensor.shape.back() % 2 == 0;
}

std::string_view dtype_of(const Tensor& tensor) {
  const Format& format = *tensor.format == kI4 ? kI8 : container_format(*tensor.format);
  if (format == kE2m1 && !is_saved_packed(tensor)) return "U8";
  const auto* dtype = std::ranges::find_if(kDtypes, [&](const Dtype& known) { return *known.format == format; });
  return dtype == kDtypes.end() ? "U8" : dtype->name;
}

std::string header_text(const OutputFile& file, std::span<const NamedTensor> tensors,
                        std::map<std::string, std::string> metadata) {
  nlohmann::json header = nlohmann::json::object();
  Index offset = 0;
  for (const auto& [name, tensor] : tensors) {
    check_tensor(*tensor, file.name());
    if (name == kMetadataKey || header.contains(name)) {
      throw Error(fmt::format("{}: the name of {} is already taken", file.name(), member_label(name)));
    }
    const Index end = offset + std::ssize(tensor->bytes) / (is_saved_packed(*tensor) ? 2 : 1);
    header[name] = {{"dtype", dtype_of(*tensor)}, {"shape", tensor->shape}, {"data_offsets", {offset, end}}};
    if (dtype_of(*tensor) == "U8" && !tensor->format->is_integer()) metadata[format_key(name)] = tensor->format->name;
    offset = end;
  }
  if (!metadata.empty()) header[kMetadataKey] = metadata;
  try {
    return header.dump();
  } catch (const nlohmann::json::type_error&) {
    throw Error(fmt::format("{}: tensor names and metadata must be UTF-8", file.name()));
  }
}

nlohmann::json read_weight_map(InputFile& index) {
  constexpr std::int64_t kLargestIndex = 100'000'000;
  const std::string text = index.read_text(kLargestIndex);
  if (const auto fault = find_json_fault(text, /*allow_comments=*/false, {.nesting = 8, .keys = kLargestIndex})) {
    index.fail("this is not the JSON of a checkpoint's index: " + fault->cause);
  }
  nlohmann::json document = nlohmann::json::parse(text);
  if (!document.is_object() || !document["weight_map"].is_object()) {
    index.fail("the index of a sharded checkpoint has a 'weight_map' from tensors to files, and this has none");
  }
  return std::move(document["weight_map"]);
}

std::string shard_path(const InputFile& index, const std::string& shard) {
  return std::filesystem::path(index.name()).replace_filename(shard).string();
}

}  // namespace

bool looks_like_safetensors(InputFile& file) {
  const std::string_view start = file.peek(kLengthBytes + 1);
  return start.size() > kLengthBytes && start.back() == '{' &&
         load_entry<std::uint64_t>(std::as_bytes(std::span(start)).data(), 0) <= kMaxJsonBytes;
}

std::vector<std::string> read_safetensors_names(InputFile& file) { return names_of(read_entries(file)); }

Tensor read_safetensors(InputFile& file, std::string_view name) {
  return read_safetensors(file, [&](std::span<const std::string> names) { return find_member(file, names, name); });
}

Tensor read_safetensors(InputFile& file, const ChooseMember& choose) {
  const std::vector<Entry> entries = read_entries(file);
  const Entry& entry = *std::ranges::find(entries, choose(names_of(entries)), &Entry::name);
  const std::string what = member_label(entry.name);
  const Format& format = format_of(file, entry);
  const Index unpacked_bytes = tensor_bytes(format, entry.shape, fmt::format("{}: {}", file.name(), what));
  const Index packing = format == kE2m1 ? 2 : 1;
  if (unpacked_bytes % packing != 0 || unpacked_bytes / packing != entry.end - entry.begin) {
    file.fail(fmt::format("{} is {} of {}, which does not match its {} bytes", what, shape_text(entry.shape),
                          entry.dtype, entry.end - entry.begin));
  }

  Tensor tensor{.format = &format, .shape = entry.shape};
  file.skip(entry.begin, "the data before " + what);
  tensor.bytes = file.read(entry.end - entry.begin, what);
  file.skip(entries.back().end - entry.end, "the data after " + what);
  file.expect_end("the last tensor");
  if (packing == 2) tensor.bytes = unpack_nibbles(tensor.bytes);
  if (!entry.recorded_format.empty()) apply_recorded_format(file, entry.recorded_format, tensor);
  return tensor;
}

void write_safetensors(OutputFile& file, std::span<const NamedTensor> tensors,
                       const std::map<std::string, std::string>& metadata) {
  // The widest entries first, after a padded header: then every tensor is aligned for readers that map the file.
  std::vector<NamedTensor> ordered(tensors.begin(), tensors.end());
  std::ranges::sort(ordered, {}, [](const NamedTensor& named) {
    return std::pair(-named.tensor->format->storage_bytes(), std::string_view(named.name));
  });
  std::string header = header_text(file, ordered, metadata);
  header.resize((header.size() + 7) / 8 * 8, ' ');

  const std::uint64_t length = header.size();
  file.write(std::as_bytes(std::span(&length, 1)));
  file.write(header);
  for (const auto& [name, tensor] : ordered) {
    if (is_saved_packed(*tensor)) {
      file.write(pack_nibbles(tensor->bytes));
    } else if (*tensor->format == kI4) {
      file.write(widen_i4(*tensor).bytes);
    } else {
      file.write(tensor->bytes);
    }
  }
}

Tensor read_sharded_safetensors(InputFile& index, const ChooseMember& choose) {
  const nlohmann::json shards = read_weight_map(index);
  std::vector<std::string> names;
  for (const auto& item : shards.items()) names.push_back(item.key());
  const std::string name = choose(names);

  const std::string shard = shards.at(name).is_string() ? shards.at(name).get<std::string>() : "";
  if (!shard.ends_with(".safetensors") || shard.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    index.fail(fmt::format("{} must be in a .safetensors file beside the index, not in {}", member_label(name),
                           excerpt(shards.at(name).dump(), 200)));
  }
  InputFile file(shard_path(index, shard));
  return read_safetensors(file, name);
}

std::set<std::string> shard_paths(InputFile& index) {
  std::set<std::string> paths;
  for (const nlohmann::json& shard : read_weight_map(index)) {
    if (shard.is_string()) paths.insert(shard_path(index, shard.get<std::string>()));
  }
  return paths;
}

}  // namespace wavemma
