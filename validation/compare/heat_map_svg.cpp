// Draws a HeatMap. The picture holds no text from the user.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "wavemma/validation/compare/heat_map.h"

namespace wavemma {
namespace {

constexpr double kLeft = 56;
constexpr double kTop = 100;
constexpr double kMapSide = 640;
constexpr double kTileSide = 256;

struct Shade {
  std::string_view meaning;
  std::string_view fill;
};

/// In the order of Heat. Distances darken steadily and what is not finite is blue, which suits colour-blind readers.
constexpr std::array<Shade, 9> kShades{{{"equal", "#ffffff"},
                                        {"NaN in both, matching", "#c8c8c8"},
                                        {"0 or 1 ulp", "#ffd966"},
                                        {"2 to 15 ulp", "#f9a83a"},
                                        {"16 to 255 ulp", "#e8731c"},
                                        {"256 to 65535 ulp", "#c2410c"},
                                        {"more", "#862008"},
                                        {"infinity", "#7cc4f0"},
                                        {"NaN", "#1560e0"}}};

/// An axis as it is drawn.
struct Ruler {
  HeatAxis axis;
  double origin = 0;
  double cell = 0;  ///< In pixels.

  [[nodiscard]] double length() const { return cell * static_cast<double>(axis.cells()); }
  [[nodiscard]] double at(Index element) const {
    return origin + cell * static_cast<double>(element) / static_cast<double>(axis.per_cell);
  }
  /// The least of `unit` times a power of two whose elements take this many pixels.
  [[nodiscard]] Index stride(Index unit, double pixels) const {
    while (at(unit) - origin < pixels) unit *= 2;
    return unit;
  }
  [[nodiscard]] Index grid_stride() const { return stride(axis.tile, 16); }
};

struct Panel {
  Ruler down;
  Ruler across;
};

Panel panel_of(const HeatAxis& rows, const HeatAxis& cols, double left, double side) {
  const auto cells = static_cast<double>(std::max({rows.cells(), cols.cells(), Index{1}}));
  const double exact = std::min(side / cells, 32.0);
  const double cell = exact < 1 ? exact : static_cast<int>(exact);
  return {{rows, kTop, cell}, {cols, left, cell}};
}

std::string text(double x, double y, std::string_view words, std::string_view attributes = "") {
  return fmt::format("<text x=\"{:g}\" y=\"{:g}\"{}>{}</text>\n", x, y, attributes, words);
}

/// One path for each level above 0, in which a row's neighbouring cells of that level are joined.
std::string draw_cells(const Panel& panel, const std::vector<int>& levels, const std::vector<std::string>& styles) {
  const Index cols = panel.across.axis.cells();
  std::vector<std::string> paths(styles.size());
  for (Index first = 0, end = 0; first < std::ssize(levels); first = end) {
    for (end = first + 1; end % cols != 0 && levels[end] == levels[first];) ++end;
    paths[levels[first]] += fmt::format("M{} {}h{}v1H{}z", first % cols, first / cols, end - first, first % cols);
  }
  std::string svg = fmt::format("<g transform=\"translate({:g} {:g}) scale({:g})\" shape-rendering=\"crispEdges\">\n",
                                panel.across.origin, panel.down.origin, panel.down.cell);
  for (std::size_t level = 1; level < paths.size(); ++level) {
    if (!paths[level].empty()) svg += fmt::format("<path {} d=\"{}\"/>\n", styles[level], paths[level]);
  }
  return svg + "</g>\n";
}

/// The frame, the edges of tiles, and the numbers of rows and columns.
std::string draw_grid(const Panel& panel) {
  const auto& [down, across] = panel;
  std::string lines;
  std::string numbers;
  for (Index row = 0; row < down.axis.elements; row += down.grid_stride()) {
    lines += fmt::format("M{:g} {:g}h{:g}", across.origin, down.at(row), across.length());
    if (row % down.stride(down.axis.tile, 32) != 0) continue;
    numbers += text(across.origin - 5, down.at(row) + 10, std::to_string(row), R"( text-anchor="end")");
  }
  for (Index col = 0; col < across.axis.elements; col += across.grid_stride()) {
    lines += fmt::format("M{:g} {:g}v{:g}", across.at(col), down.origin, down.length());
    if (col % across.stride(across.axis.tile, 56) != 0) continue;
    numbers += text(across.at(col), down.origin - 6, std::to_string(col));
  }
  return fmt::format(
      "<g transform=\"translate(.5 .5)\" fill=\"none\" stroke=\"#000\">\n"
      "<path class=\"grid\" stroke-opacity=\".25\" d=\"{}\"/>\n"
      "<rect x=\"{:g}\" y=\"{:g}\" width=\"{:g}\" height=\"{:g}\"/>\n</g>\n{}",
      lines, across.origin, down.origin, across.length(), down.length(), numbers);
}

std::string draw_map(const HeatMap& map, const Panel& panel) {
  std::vector<int> levels(map.cells.size());
  std::ranges::transform(map.cells, levels.begin(), [](Heat heat) { return static_cast<int>(heat); });
  std::vector<std::string> styles(kShades.size());
  std::ranges::transform(kShades, styles.begin(), [](const Shade& shade) {
    return fmt::format(R"(aria-label="{}" fill="{}")", shade.meaning, shade.fill);
  });
  return fmt::format("<g id=\"map\">\n{}{}</g>\n", draw_cells(panel, levels, styles), draw_grid(panel));
}

/// Differences by their position within a tile, in shades of grey. This is where a wrong layout shows at any size.
std::string draw_tile(const Clusters& differences, double left) {
  constexpr Index kLevels = 8;
  const auto axis = [](Index side) { return HeatAxis{.elements = side, .tile = side % 4 == 0 ? 4 : 1}; };
  const Panel panel = panel_of(axis(differences.tile_rows), axis(differences.tile_cols), left, kTileSide);
  const std::vector<Index>& counts = differences.by_tile_position;
  const Index most = counts.empty() ? 0 : std::ranges::max(counts);
  std::vector<int> levels(counts.size());
  std::ranges::transform(counts, levels.begin(),
                         [&](Index count) { return static_cast<int>((count * kLevels + most - 1) / most); });
  std::vector<std::string> styles;
  for (Index level = 0; level <= kLevels; ++level) styles.push_back(fmt::format(R"(opacity=".{}")", level + 1));
  return fmt::format(
      "<g id=\"tile\">\n{}{}{}{}</g>\n", text(left, 52, "All tiles on top of each other"),
      text(left, 68, most == 0 ? "No position differs" : fmt::format("At most {} differ at one position", most)),
      draw_cells(panel, levels, styles), draw_grid(panel));
}

std::string draw_legend(double left, double top) {
  std::string svg;
  for (const Shade& shade : kShades) {
    svg += fmt::format("<rect x=\"{:g}\" y=\"{:g}\" width=\"14\" height=\"14\" fill=\"{}\" stroke=\"#888\"/>\n", left,
                       top, shade.fill);
    svg += text(left + 22, top + 11, shade.meaning);
    top += 20;
  }
  return svg;
}

std::string headline(const HeatMap& map) {
  const Comparison& c = map.comparison;
  return fmt::format("{} of {} {} elements differ, in {}x{}{}", c.differences.count, c.elements, c.format->name,
                     map.rows.elements, map.cols.elements,
                     map.batches == 1 ? "" : fmt::format(" with {} batches on top of each other", map.batches));
}

std::string draw_captions(const Panel& panel) {
  const HeatAxis& rows = panel.down.axis;
  const HeatAxis& cols = panel.across.axis;
  const Index tiles_down = panel.down.grid_stride() / rows.tile;
  const Index tiles_across = panel.across.grid_stride() / cols.tile;
  const std::string cell = rows.per_cell * cols.per_cell == 1
                               ? "A cell is one element"
                               : fmt::format("A cell shows the worst of {}x{} elements", rows.per_cell, cols.per_cell);
  const std::string tiles =
      tiles_down * tiles_across == 1 ? "one tile" : fmt::format("{}x{} tiles", tiles_down, tiles_across);
  return text(kLeft, 52, cell) +
         text(kLeft, 68, fmt::format("Grid lines enclose {} of {}x{}", tiles, rows.tile, cols.tile));
}

}  // namespace

std::string heat_map_svg(const HeatMap& map) {
  const Panel panel = panel_of(map.rows, map.cols, kLeft, kMapSide);
  const double right = kLeft + std::max(panel.across.length(), 340.0) + 72;
  const double legend_top = kTop + kTileSide + 24;
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0:g}\" height=\"{1:g}\" viewBox=\"0 0 {0:g} {1:g}\" "
      "font-family=\"sans-serif\" font-size=\"12\">\n<title>{2}</title>\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{3}{4}{5}{6}{7}</svg>\n",
      right + kTileSide + 24, std::max(kTop + panel.down.length(), legend_top + 20 * kShades.size()) + 20,
      headline(map), text(kLeft, 28, headline(map), R"( font-size="15" font-weight="bold")"), draw_captions(panel),
      draw_map(map, panel), draw_tile(map.comparison.differences, right), draw_legend(right, legend_top));
}

}  // namespace wavemma
