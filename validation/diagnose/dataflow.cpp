#include "wavemma/validation/diagnose/dataflow.h"

#include <utility>

#include "wavemma/layouts/sparsity.h"
#include "wavemma/validation/diagnose/decoder.h"

namespace wavemma::diagnosis {
namespace {

/// The loader has `entries` for every `group` k.
void move_groups(Loader& loader, Index entries, Index group, const std::function<Index(Index)>& source, Index new_k) {
  if (!loader.present()) return;
  loader = loader.moved([=](Coord at) {
    if (group == 1) return Coord{at.x, source(at.q)};
    const Index first = source(at.q / entries * group);
    return first < 0 ? kNowhere : Coord{at.x, first / group * entries + at.q % entries};
  });
  loader.depth = (new_k + group - 1) / group * entries;
}

}  // namespace

double Loader::value(Coord at) const { return to_double(*format, (*this)(at)); }

std::vector<double> Loader::values(Index x) const {
  const Decoder decoder(*format);
  std::vector<double> line(depth, decoder(padding));
  if (x >= lines) return line;
  if (memory == nullptr) {
    for (Index q = 0; q < depth; ++q) line[q] = decoder((*read)(x, q));
    return line;
  }
  with_storage_type(*format, [&]<class T>(T) {
    for (Index q = 0; q < depth; ++q) line[q] = decoder(load_entry<T>(memory, x * pitch + q));
  });
  return line;
}

Loader Loader::filled(Code code) const {
  return with([code](Coord) { return code; });
}

Loader loader_of(const MatrixView& view) {
  if (!view.present()) return {};
  Loader loader = with_storage_type(*view.format, [&]<class T>(T) {
    return Loader{view.format, view.rows, view.cols}.with(
        [view](Coord at) -> Code { return load_entry<T>(view.data, at.x * view.row_stride + at.q * view.col_stride); });
  });
  if (view.col_stride == 1) loader.memory = view.data;
  loader.pitch = view.row_stride;
  return loader;
}

Index Side::k_of(Coord at) const { return index.present() ? expanded_k(at.q, index(at)) : at.q; }

Loader Side::scales_by_line() const {
  if (!scales.present() || lines_per_scale == 1) return scales;
  Loader by_line = scales.moved([height = lines_per_scale](Coord at) { return Coord{at.x / height, at.q}; });
  by_line.lines = values.lines;
  return by_line;
}

void Dataflow::move_output(OutputMap map) {
  if (!output) {
    output = std::move(map);
    return;
  }
  output = [before = std::move(output), map = std::move(map)](Cell cell) {
    const std::optional<Cell> source = map(cell);
    return source ? before(*source) : source;
  };
}

void Dataflow::move_k(int side, const std::function<Index(Index)>& source, Index new_k) {
  const bool sparse = sides[side].index.present();
  move_groups(sides[side].values, sparse ? 2 : 1, sparse ? 4 : 1, source, new_k);
  move_groups(sides[side].index, 2, 4, source, new_k);
  if (!float_scales) move_groups(sides[side].scales, 1, scale_block, source, new_k);
}

void Dataflow::move_k(const std::function<Index(Index)>& source, Index new_k) {
  for (const int side : kSides) {
    move_k(side, source, new_k);
    if (float_scales && scale_block != kWholeSide) move_groups(sides[side].scales, 1, scale_block, source, new_k);
  }
  k = new_k;
}

Dataflow after(Dataflow flow, const Mistake& mistake) {
  flow.harmless = false;
  flow.causes.push_back(mistake.cause);
  mistake.apply(flow);
  return flow;
}

Mistake followed_by(Mistake first, const Mistake& second) {
  first.apply = [apply = first.apply, second](Dataflow& flow) {
    apply(flow);
    flow = after(std::move(flow), second);
  };
  return first;
}

}  // namespace wavemma::diagnosis
