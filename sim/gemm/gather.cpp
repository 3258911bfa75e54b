#include "wavemma/sim/gemm/gather.h"

#include <algorithm>
#include <cstdlib>
#include <type_traits>

namespace wavemma {
namespace {

/// The number of lines in every panel is a multiple of this.
constexpr int kRun = 8;

/// What a CodeArray holds for a code that is stored as T.
template <class T>
using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

std::byte* entries(Panel& panel, CodeArray Panel::* array) {
  return reinterpret_cast<std::byte*>((panel.*array).words());
}

/// Follows each line along k: for a matrix whose k lie close together.
template <class T>
void gather_by_line(const MatrixView& matrix, std::span<const Index> lines, std::span<const Index> ks,
                    std::span<Panel> panels, CodeArray Panel::* array) {
  const Index width = panels.front().lines;
  const Index k_count = matrix.cols;
  const Index k_stride = matrix.col_stride;
  for (Index j = 0; j < std::ssize(lines); ++j) {
    const std::byte* const from = matrix.data + lines[j] * matrix.row_stride * Index{sizeof(T)};
    std::byte* const to = entries(panels[j / width], array);
    Index at = j % width;
    for (const Index k : ks) {
      if (k < k_count) store_entry<Word<T>>(to, at, load_entry<T>(from, k * k_stride));
      at += width;
    }
  }
}

/// Takes all lines at each k: for a matrix whose lines lie close together.
template <class T>
void gather_by_k(const MatrixView& matrix, std::span<const Index> lines, std::span<const Index> ks,
                 std::span<Panel> panels, CodeArray Panel::* array) {
  const Index width = panels.front().lines;
  const Index count = std::ssize(lines);
  const bool contiguous = matrix.row_stride == 1 &&
                          std::ranges::adjacent_find(lines, [](Index a, Index b) { return b != a + 1; }) == lines.end();
  for (Index depth = 0; depth < std::ssize(ks); ++depth) {
    if (ks[depth] >= matrix.cols) continue;
    const std::byte* const from = matrix.data + ks[depth] * matrix.col_stride * Index{sizeof(T)};
    Index j = 0;
    for (Panel& panel : panels) {
      std::byte* const to = entries(panel, array) + depth * width * Index{sizeof(Word<T>)};
      Index at = 0;
      for (; contiguous && at < width && j + kRun <= count; at += kRun, j += kRun) {
        const auto narrow = load_entry<std::array<T, kRun>>(from + lines[j] * Index{sizeof(T)}, 0);
        std::array<Word<T>, kRun> wide;
        for (int i = 0; i < kRun; ++i) wide[i] = narrow[i];
        store_entry(to, at / kRun, wide);
      }
      for (; at < width && j < count; ++at, ++j)
        store_entry<Word<T>>(to, at, load_entry<T>(from, lines[j] * matrix.row_stride));
    }
  }
}

}  // namespace

void gather(const MatrixView& matrix, std::span<const Index> lines, std::span<const Index> ks,
            std::array<Code, 2> padding, std::span<Panel> panels, CodeArray Panel::* array) {
  for (std::size_t depth = 0; depth < ks.size(); ++depth) {
    if (matrix.present() && ks[depth] < matrix.cols) continue;
    for (Panel& panel : panels) {
      for (int j = 0; j < panel.lines; ++j) (panel.*array).set(depth * panel.lines + j, padding[depth % 2]);
    }
  }
  if (!matrix.present()) return;
  with_storage_type(*matrix.format, [&]<class T>(T) {
    const bool by_line = lines.size() == 1 || std::abs(matrix.col_stride) < std::abs(matrix.row_stride);
    (by_line ? gather_by_line<T> : gather_by_k<T>)(matrix, lines, ks, panels, array);
  });
}

}  // namespace wavemma
