#include "wavemma/sim/launch/llvm/metadata.h"

#include <fmt/core.h>
#include <llvm/BinaryFormat/MsgPackReader.h>

#include <algorithm>
#include <limits>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

constexpr int kDeepestMetadata = 32;

/// LLVM's msgpack::Document is not used, because its behaviour is undefined for a map whose key is not a scalar.
struct MetadataNode {
  std::string_view key;  ///< If it is in a map.
  std::string_view text;
  std::optional<int> count;  ///< If it is an integer from 0 to 2^31 - 1.
  std::vector<MetadataNode> children;
};

[[noreturn]] void refuse_metadata(std::string_view cause) {
  throw Error(fmt::format("the code object's metadata is corrupt: {}", cause));
}

MetadataNode read_node(llvm::msgpack::Reader& reader, int depth) {
  using Type = llvm::msgpack::Type;
  if (depth > kDeepestMetadata) refuse_metadata("it is nested too deeply");
  llvm::msgpack::Object object;
  llvm::Expected<bool> present = reader.read(object);
  if (!present) refuse_metadata(llvm::toString(present.takeError()));
  if (!*present) refuse_metadata("it ends early");

  MetadataNode node;
  if (object.Kind == Type::String) {
    node.text = object.Raw;
  } else if (object.Kind == Type::UInt || object.Kind == Type::Int) {
    const std::uint64_t value = object.Kind == Type::UInt ? object.UInt : object.Int;
    if (value <= std::numeric_limits<int>::max()) node.count = static_cast<int>(value);
  } else if (object.Kind == Type::Array || object.Kind == Type::Map) {
    for (std::size_t i = 0; i < object.Length; ++i) {
      const std::string_view key = object.Kind == Type::Map ? read_node(reader, depth + 1).text : "";
      node.children.push_back(read_node(reader, depth + 1));
      node.children.back().key = key;
    }
  }
  return node;
}

/// An empty node if there is none.
const MetadataNode& child_of(const MetadataNode& map, std::string_view key) {
  static const MetadataNode absent;
  const auto found = std::ranges::find(map.children, key, &MetadataNode::key);
  return found != map.children.end() ? *found : absent;
}

/// Zeros stand for no requirement.
std::optional<std::array<std::int64_t, 3>> dimensions_of(const MetadataNode& list) {
  if (list.children.size() != 3) return std::nullopt;
  std::array<std::int64_t, 3> sizes{};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    sizes[i] = list.children[i].count.value_or(0);
    if (sizes[i] == 0) return std::nullopt;
  }
  return sizes;
}

void describe_kernel(const MetadataNode& entry, KernelInfo& kernel) {
  kernel.kernarg_bytes = child_of(entry, ".kernarg_segment_size").count.value_or(kernel.kernarg_bytes);
  kernel.parameters.emplace();
  for (const MetadataNode& argument : child_of(entry, ".args").children) {
    const std::optional<int> offset = child_of(argument, ".offset").count;
    const std::optional<int> bytes = child_of(argument, ".size").count;
    if (!offset || !bytes) refuse_metadata(fmt::format("a parameter of '{}' has no offset or no size", kernel.name));
    kernel.parameters->push_back(
        {.offset = *offset, .bytes = *bytes, .kind = std::string(child_of(argument, ".value_kind").text)});
    // The assembler does not check a hand-written size against the parameters.
    kernel.kernarg_bytes = std::max(kernel.kernarg_bytes, std::int64_t{*offset} + *bytes);
  }
  kernel.max_block = child_of(entry, ".max_flat_workgroup_size").count;
  kernel.required_block = dimensions_of(child_of(entry, ".reqd_workgroup_size"));
  kernel.cluster = dimensions_of(child_of(entry, ".cluster_dims"));
  kernel.sgprs = child_of(entry, ".sgpr_count").count;
  kernel.vgprs = child_of(entry, ".vgpr_count").count;
  kernel.agprs = child_of(entry, ".agpr_count").count.value_or(0);
  kernel.sgpr_spills = child_of(entry, ".sgpr_spill_count").count.value_or(0);
  kernel.vgpr_spills = child_of(entry, ".vgpr_spill_count").count.value_or(0);
}

}  // namespace

void apply_metadata(std::string_view note, std::span<KernelInfo> kernels) {
  llvm::msgpack::Reader reader(note);
  const MetadataNode root = read_node(reader, 0);
  for (const MetadataNode& entry : child_of(root, "amdhsa.kernels").children) {
    std::string_view name = child_of(entry, ".symbol").text;
    if (name.ends_with(".kd")) name.remove_suffix(3);
    const auto kernel = std::ranges::find(kernels, name, &KernelInfo::name);
    if (kernel != kernels.end()) describe_kernel(entry, *kernel);
  }
}

}  // namespace wavemma
