// The formats are those of clang's "ClangOffloadBundler" page. They are read here and not by LLVM's OffloadBundle.h,
// because a bare pointer needs a bundle's length, and version 1 of the compressed header does not hold it.
#include "wavemma/sim/launch/llvm/bundles.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "wavemma/sim/launch/llvm/compression.h"
#include "wavemma/sim/launch/llvm/elf_file.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
/// Stands for the length behind a bare pointer. Only what the headers point to is read.
constexpr std::size_t kUnknownLength = std::size_t{1} << 40;

std::string_view slice_of_bundle(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw Error("the offload bundle is truncated or corrupt");
  return bytes.substr(offset, size);
}

/// Reads a header's fields in turn.
struct BundleCursor {
  std::string_view bytes;
  std::size_t at = 0;

  std::string_view text(std::uint64_t size) {
    const std::string_view field = slice_of_bundle(bytes, at, size);
    at += size;
    return field;
  }
  std::uint64_t number(std::size_t size) {
    const std::string_view field = text(size);
    std::uint64_t value = 0;
    std::memcpy(&value, field.data(), field.size());
    return value;
  }
};

struct BundledFile {
  std::string_view id;  ///< Such as `hipv4-amdgcn-amd-amdhsa--gfx942:xnack-`.
  std::string_view content;
};

struct PlainBundle {
  std::vector<BundledFile> files;
  std::size_t length = 0;
};

PlainBundle read_plain_bundle(std::string_view bytes) {
  BundleCursor header{bytes, kBundleMagic.size()};
  PlainBundle bundle;
  for (std::uint64_t left = header.number(8); left > 0; --left) {
    const std::uint64_t offset = header.number(8);
    const std::uint64_t size = header.number(8);
    const std::string_view id = header.text(header.number(8));
    if (size == 0) continue;
    bundle.files.push_back({id, slice_of_bundle(bytes, offset, size)});
    bundle.length = std::max(bundle.length, offset + size);
  }
  bundle.length = std::max(bundle.length, header.at);
  return bundle;
}

struct CompressedBundle {
  Compression method = Compression::kZlib;
  std::optional<std::size_t> length;  ///< With the header. Version 1 does not give it.
  std::uint64_t expanded_bytes = 0;
  std::size_t header_bytes = 0;
};

CompressedBundle read_compressed_header(std::string_view bytes) {
  BundleCursor header{bytes, kCompressedMagic.size()};
  const std::uint64_t version = header.number(2);
  const std::uint64_t method = header.number(2);
  if (version < 1 || version > 3 || method > 1) {
    throw Error(
        fmt::format("the compressed offload bundle has version {} and method {}; versions 1 to 3 are read, with "
                    "zlib (0) or zstd (1)",
                    version, method));
  }
  CompressedBundle bundle{.method = method == 0 ? Compression::kZlib : Compression::kZstd};
  const std::size_t size_bytes = version == 3 ? 8 : 4;
  if (version > 1) bundle.length = header.number(size_bytes);
  bundle.expanded_bytes = header.number(size_bytes);
  header.number(8);  // A hash, for caches.
  bundle.header_bytes = header.at;
  if (bundle.length.value_or(header.at) < header.at) throw Error("the offload bundle is shorter than its header");
  return bundle;
}

/// `consumed` is the whole bundle's length.
Decompressed expand_bundle(std::string_view bytes) {
  const CompressedBundle bundle = read_compressed_header(bytes);
  const std::string_view stream =
      slice_of_bundle(bytes, 0, bundle.length.value_or(bytes.size())).substr(bundle.header_bytes);
  Decompressed expanded = decompress(bundle.method, stream, bundle.expanded_bytes);
  expanded.consumed = bundle.length.value_or(bundle.header_bytes + expanded.consumed);
  return expanded;
}

/// The id is asked first, so that a processor which LLVM does not know leaves the bundle's other entries usable.
std::string_view processor_of_bundled(const BundledFile& file) {
  const std::size_t start = file.id.find("-gfx");
  if (start == std::string_view::npos) return processor_of_elf(file.content);
  const std::string_view target = file.id.substr(start + 1);
  return target.substr(0, target.find(':'));
}

/// Gives the bundle's length.
std::size_t append_plain_bundle(std::string_view bytes, std::vector<BundleEntry>& entries) {
  if (!bytes.starts_with(kBundleMagic)) throw Error("it has other bytes where an offload bundle should begin");
  const PlainBundle bundle = read_plain_bundle(bytes);
  std::size_t copied = 0;
  for (const BundledFile& file : bundle.files) {
    if (!is_amdgpu_elf(file.content)) continue;
    copied += file.content.size();
    if (copied > bundle.length) throw Error("the entries of the offload bundle overlap");
    entries.push_back({.processor = std::string(processor_of_bundled(file)), .elf = std::string(file.content)});
  }
  return bundle.length;
}

/// A linker puts the bundles of its inputs one after another, with zeros between.
std::vector<BundleEntry> read_bundles(std::string_view bytes) {
  std::vector<BundleEntry> entries;
  for (std::size_t at = bytes.find_first_not_of('\0'); at < bytes.size(); at = bytes.find_first_not_of('\0', at)) {
    const std::string_view rest = bytes.substr(at);
    if (rest.starts_with(kCompressedMagic)) {
      const Decompressed expanded = expand_bundle(rest);
      append_plain_bundle(expanded.content->getBuffer(), entries);
      at += expanded.consumed;
    } else {
      at += append_plain_bundle(rest, entries);
    }
  }
  if (entries.empty())
    throw Error("its offload bundles hold no AMDGPU code object; bitcode and SPIR-V are not read there");
  return entries;
}

}  // namespace

std::vector<BundleEntry> code_objects_in(std::string_view bytes) {
  if (is_amdgpu_elf(bytes)) return {{.processor = std::string(processor_of_elf(bytes)), .elf = std::string(bytes)}};
  if (bytes.starts_with(kBundleMagic) || bytes.starts_with(kCompressedMagic)) return read_bundles(bytes);
  if (!bytes.starts_with(kElfMagic)) {
    throw Error("it is not a code object, an offload bundle, or a host ELF file with HIP kernels");
  }
  const std::optional<std::string_view> section = find_section(bytes, ".hip_fatbin");
  if (!section) throw Error("the ELF file is not for an AMD GPU, and has no .hip_fatbin section");
  return read_bundles(*section);
}

std::optional<std::size_t> length_of_file_at(const void* start) {
  if (start == nullptr) return std::nullopt;
  const std::string_view bytes(static_cast<const char*>(start), kUnknownLength);
  // Unlike starts_with, this reads nothing past the first difference.
  const auto begins_with = [&](std::string_view magic) {
    return std::ranges::mismatch(magic, bytes).in1 == magic.end();
  };
  if (begins_with(kElfMagic)) return length_of_elf(bytes);
  if (begins_with(kBundleMagic)) return read_plain_bundle(bytes).length;
  if (!begins_with(kCompressedMagic)) return std::nullopt;
  const std::optional<std::size_t> length = read_compressed_header(bytes).length;
  return length ? *length : expand_bundle(bytes).consumed;
}

}  // namespace wavemma
