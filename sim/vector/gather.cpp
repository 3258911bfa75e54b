#include "wavemma/sim/vector/gather.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/gather.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
namespace {

constexpr Index kPrefetchedKs = 12;

int used_lines(const Panel& panel) { return panel.folded ? kTileRows : panel.lines; }

/// How a matrix stores its codes: entries of type T, each with kCodes adjacent k.
template <class T, int kCodes = 1>
struct Entries {
  using Type = T;
  static constexpr int kBits = 8 * sizeof(T) / kCodes;
  static constexpr T kMask = std::numeric_limits<T>::max() >> (8 * sizeof(T) - kBits);
  static constexpr bool kPaired = kCodes > 1;

  /// The bytes from a line's start to the entry that has k.
  static Index offset(Index k, Index stride) { return (k >> (kCodes - 1)) * stride * Index{sizeof(T)}; }
  static int shift(Index k) { return static_cast<int>(k & (kCodes - 1)) * kBits; }
  static T code(const std::byte* at_k, Index start, Index k) { return load_entry<T>(at_k, start) >> shift(k) & kMask; }
};

/// For any strides.
template <class E>
void gather_one_by_one(const GatherJob& job, std::size_t first_line, int count, CodeArray& codes, int first_place) {
  const MatrixView& matrix = job.matrix;
  const std::size_t width = job.panels.front().lines;
  std::array<Index, kMaxTileCols> starts;
  for (int j = 0; j < count; ++j)
    starts[j] = job.lines[std::min(first_line + j, job.lines.size() - 1)] * matrix.row_stride;
  for (std::size_t depth = 0; depth < job.ks.ks.size(); ++depth) {
    const Index k = job.ks.ks[depth];
    if (k >= matrix.cols) continue;
    const std::byte* const from = matrix.data + E::offset(k, matrix.col_stride);
    auto* const to = reinterpret_cast<std::byte*>(codes.words(depth * width + first_place));
    __builtin_prefetch(matrix.data + E::offset(std::min(k + kPrefetchedKs, matrix.cols - 1), matrix.col_stride) +
                       starts[0] * Index{sizeof(typename E::Type)});
    for (int j = 0; j < count; ++j)
      store_entry<std::common_type_t<typename E::Type, std::uint32_t>>(to, j, E::code(from, starts[j], k));
  }
}

#if WAVEMMA_HAS_VECTORS
/// Block i of the vector is 16 bytes from starts[4 * i].
template <class D>
HWY_INLINE auto load_blocks(D d, const std::byte* const* starts, Index offset) {
  if constexpr (hn::MaxLanes(D{}) == 4) {
    const hn::Repartition<std::uint8_t, D> bytes;
    return hn::BitCast(d, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(*starts + offset)));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, starts + hn::MaxLanes(half), offset), load_blocks(half, starts, offset));
  }
}

/// For a matrix whose k are adjacent: transposes 16 bytes of each of a vector's lines at a time.
template <class E>
void gather_transposing(const GatherJob& job, std::size_t first_line, std::uint32_t* to) {
  constexpr int kCacheLine = 64;
  constexpr int kPerWord = 32 / E::kBits;
  constexpr int kPerBlock = 4 * kPerWord;
  const MatrixView& matrix = job.matrix;
  const int range = job.ks.range;
  const std::size_t width = job.panels.front().lines;
  const std::int16_t* const places = job.ks.places.data();
  const auto start_of = [&](std::size_t line) {
    return matrix.data + E::offset(job.ks.least, 1) +
           job.lines[std::min(line, job.lines.size() - 1)] * matrix.row_stride * Index{sizeof(typename E::Type)};
  };
  std::array<const std::byte*, kLanes> starts;
  for (int j = 0; j < kLanes; ++j) starts[j] = start_of(first_line + j);
  for (std::size_t line = first_line + kLanes; line < std::min(first_line + kTileCols, job.lines.size()); ++line) {
    for (Index at = 0; at < E::offset(range, 1) + kCacheLine; at += kCacheLine)
      __builtin_prefetch(start_of(line) + std::min(at, E::offset(range - 1, 1)));
  }

  for (int done = 0; done < range; done += kPerBlock) {
    const int first = std::min(done, range - kPerBlock);  // The last block overlaps the one before it.
    std::array<Words, 4> rows;
    unroll<4>([&](int i) WAVEMMA_INLINE { rows[i] = load_blocks(kWords, &starts[i], E::offset(first, 1)); });
    const std::array pairs{as_longs(hn::InterleaveLower(kWords, rows[0], rows[1])),
                           as_longs(hn::InterleaveLower(kWords, rows[2], rows[3])),
                           as_longs(hn::InterleaveUpper(kWords, rows[0], rows[1])),
                           as_longs(hn::InterleaveUpper(kWords, rows[2], rows[3]))};
    unroll<4>([&](int w) WAVEMMA_INLINE {
      const Longs first_pair = pairs[w / 2 * 2];
      const Longs second_pair = pairs[w / 2 * 2 + 1];
      const Words words = as_words(w % 2 == 0 ? hn::InterleaveLower(kLongs, first_pair, second_pair)
                                              : hn::InterleaveUpper(kLongs, first_pair, second_pair));
      unroll<kPerWord>([&](int i) WAVEMMA_INLINE {
        const int place = places[first + w * kPerWord + i];
        const Words codes = hn::And(hn::ShiftRightSame(words, i * E::kBits), hn::Set(kWords, E::kMask));
        if (place >= 0) hn::Store(codes, kWords, to + place * width);
      });
    });
  }
}

template <class T>
HWY_INLINE Words load_widened(const std::byte* from) {
  const hn::Rebind<T, decltype(kWords)> narrow;
  const hn::Repartition<std::uint8_t, decltype(narrow)> bytes;
  const auto codes = hn::BitCast(narrow, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(from)));
  if constexpr (sizeof(T) == 4) {
    return codes;
  } else {
    return hn::PromoteTo(kWords, codes);
  }
}

/// Whole vectors of adjacent lines.
struct AdjacentLines {
  static constexpr int kMost = 64;

  std::array<const std::byte*, kMost> from;
  std::array<std::uint32_t*, kMost> to;
  int count = 0;
};

/// Takes all of them at each k, so that memory is read in long runs.
template <class E>
void gather_adjacent(const GatherJob& job, const AdjacentLines& vectors) {
  const std::span<const Index> ks = job.ks.ks;
  const std::size_t width = job.panels.front().lines;
  const Index stride = job.matrix.col_stride;
  const Index last = job.matrix.cols - 1;
  for (std::size_t depth = 0; depth < ks.size(); ++depth) {
    if (ks[depth] > last) continue;
    const Index offset = E::offset(ks[depth], stride);
    const Index ahead = E::offset(std::min(ks[depth] + kPrefetchedKs, last), stride);
    const int shift = E::shift(ks[depth]);
    for (int v = 0, count = vectors.count; v < count; ++v) {
      __builtin_prefetch(vectors.from[v] + ahead);
      Words codes = load_widened<typename E::Type>(vectors.from[v] + offset);
      if constexpr (E::kPaired) codes = hn::And(hn::ShiftRightSame(codes, shift), hn::Set(kWords, E::kMask));
      hn::Store(codes, kWords, vectors.to[v] + depth * width);
    }
  }
}

bool are_adjacent(std::span<const Index> lines, std::size_t first) {
  if (first + kLanes > lines.size()) return false;
  Index differences = 0;
  for (int j = 0; j < kLanes; ++j) differences |= lines[first + j] - j - lines[first];
  return differences == 0;
}

template <class E>
void gather_vectors(const GatherJob& job) {
  const MatrixView& matrix = job.matrix;
  const bool transposes =
      matrix.col_stride == 1 && E::offset(job.ks.range, 1) >= 16 && E::shift(job.ks.least | job.ks.range) == 0;
  AdjacentLines adjacent;
  std::size_t line = 0;
  for (Panel& panel : job.panels) {
    CodeArray& codes = panel.*job.array;
    for (int place = 0; place < used_lines(panel); place += kLanes, line += kLanes) {
      if (matrix.row_stride == 1 && adjacent.count < AdjacentLines::kMost && are_adjacent(job.lines, line)) {
        adjacent.from[adjacent.count] = matrix.data + job.lines[line] * Index{sizeof(typename E::Type)};
        adjacent.to[adjacent.count++] = codes.words(place);
      } else if (transposes) {
        gather_transposing<E>(job, line, codes.words(place));
      } else if (line + 1 < job.lines.size()) {
        gather_one_by_one<E>(job, line, kLanes, codes, place);
      } else {
        const Index start = job.lines.back() * matrix.row_stride;
        for (std::size_t depth = 0; depth < job.ks.ks.size(); ++depth) {
          const Index k = job.ks.ks[depth];
          if (k < matrix.cols)
            hn::Store(hn::Set(kWords, E::code(matrix.data + E::offset(k, matrix.col_stride), start, k)), kWords,
                      codes.words(depth * panel.lines + place));
        }
      }
    }
  }
  if (adjacent.count > 0) gather_adjacent<E>(job, adjacent);
}
#endif

template <class E>
void gather_codes(const GatherJob& job) {
#if WAVEMMA_HAS_VECTORS
  if constexpr (E::kBits < 64) return gather_vectors<E>(job);
#endif
  for (std::size_t p = 0; p < job.panels.size(); ++p) {
    Panel& panel = job.panels[p];
    gather_one_by_one<E>(job, p * panel.lines, used_lines(panel), panel.*job.array, 0);
  }
}

}  // namespace

void gather_present(const GatherJob& job) {
  if (job.matrix.pairs != Pairs::kNone) return gather_codes<Entries<std::uint8_t, 2>>(job);
  with_storage_type(*job.matrix.format, [&]<class T>(T) { gather_codes<Entries<T>>(job); });
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

PanelKs::PanelKs(std::span<const Index> order, Index count) : ks(order), least(count) {
  Index end = 0;
  for (const Index k : ks) {
    padded = padded || k >= count;
    least = std::min(least, k);
    if (k < count) end = std::max(end, k + 1);
  }
  if (end <= least || end - least > kLongestRange) return;
  range = static_cast<int>(end - least);
  std::fill_n(places.begin(), range, -1);
  for (std::size_t place = 0; place < ks.size(); ++place) {
    if (ks[place] >= count) continue;
    std::int16_t& slot = places[ks[place] - least];
    if (slot >= 0) range = 0;  // A k order may return to a block of scales.
    slot = static_cast<std::int16_t>(place);
  }
}

HWY_EXPORT(gather_present);

void gather(const GatherJob& job) {
  const std::span<const Index> ks = job.ks.ks;
  for (std::size_t depth = 0; job.ks.padded && depth < ks.size(); ++depth) {
    if (ks[depth] < job.matrix.cols) continue;
    for (Panel& panel : job.panels) (panel.*job.array).fill(depth * panel.lines, panel.lines, job.padding[depth % 2]);
  }
  if (job.matrix.present()) HWY_DYNAMIC_DISPATCH(gather_present)(job);
}

}  // namespace wavemma
#endif
