#include "wavemma/sim/launch/llvm/compression.h"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <optional>
#include <span>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

constexpr std::uint64_t kMostDecompressedBytes = std::uint64_t{16} << 30;

/// Each gives the stream's length, or nothing if the stream does not fill `output` exactly.
std::optional<std::size_t> expand_zlib(std::string_view input, std::span<char> output) {
  uLongf written = output.size();
  uLong consumed = input.size();
  const int status = uncompress2(reinterpret_cast<Bytef*>(output.data()), &written,
                                 reinterpret_cast<const Bytef*>(input.data()), &consumed);
  return status == Z_OK && written == output.size() ? std::optional(consumed) : std::nullopt;
}

std::optional<std::size_t> expand_zstd(std::string_view input, std::span<char> output) {
  const std::size_t consumed = ZSTD_findFrameCompressedSize(input.data(), input.size());
  if (ZSTD_isError(consumed) != 0) return std::nullopt;
  const std::string_view frame = input.substr(0, consumed);
  const std::size_t written = ZSTD_decompress(output.data(), output.size(), frame.data(), frame.size());
  return written == output.size() ? std::optional(consumed) : std::nullopt;
}

}  // namespace

Decompressed decompress(Compression method, std::string_view input, std::uint64_t size) {
  // Left uninitialised, so a false size touches no memory.
  auto content = size <= kMostDecompressedBytes ? llvm::WritableMemoryBuffer::getNewUninitMemBuffer(size) : nullptr;
  if (!content) throw Error(fmt::format("its compressed data claims to hold {} bytes, which is too many", size));
  const std::span output(content->getBufferStart(), size);
  const auto consumed = method == Compression::kZlib ? expand_zlib(input, output) : expand_zstd(input, output);
  if (!consumed) throw Error("its compressed data is truncated or corrupt");
  return {.content = std::move(content), .consumed = *consumed};
}

}  // namespace wavemma
