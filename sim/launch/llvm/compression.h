// zlib and zstd streams. LLVM's own functions cannot say where a stream ends, which the oldest bundles need.
#pragma once

#include <llvm/Support/MemoryBuffer.h>

#include <cstdint>
#include <memory>
#include <string_view>

namespace wavemma {

enum class Compression { kZlib, kZstd };

struct Decompressed {
  std::unique_ptr<llvm::MemoryBuffer> content;
  std::size_t consumed = 0;  ///< The stream's length.
};

/// Expands the stream that `input` begins with. Throws Error unless that gives exactly `size` bytes.
[[nodiscard]] Decompressed decompress(Compression method, std::string_view input, std::uint64_t size);

}  // namespace wavemma
