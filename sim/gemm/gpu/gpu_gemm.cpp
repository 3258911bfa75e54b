// Cuts a batch into blocks that fit the GPU's memory, and moves their operands and results.

#include "wavemma/sim/gemm/gpu/gpu_gemm.h"

#include <algorithm>
#include <array>
#include <optional>

#include "wavemma/sim/gemm/gpu/adder.h"
#include "wavemma/sim/gemm/gpu/loader.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace gpu {
namespace {

constexpr std::array kProductOperands{&Product::a,     &Product::b,       &Product::c,
                                      &Product::index, &Product::scale_a, &Product::scale_b};

bool has_entries(const MatrixView& matrix) { return matrix.present() && matrix.rows != 0 && matrix.cols != 0; }

std::pair<Index, Index> d_shape(const GemmOperands& operands, const GemmOptions& options) {
  return {options.rows ? std::ssize(*options.rows) : operands.a.rows,
          options.cols ? std::ssize(*options.cols) : operands.b.cols};
}

/// One plan for a whole batch, and each product's operands as it sees them.
class PlannedBatch {
 public:
  PlannedBatch(Queue& queue, const Datapath& datapath, std::span<const GemmOperands> batch,
               const GemmOptions& options) {
    const bool sparse = datapath.operation.instruction->sparse;
    products.reserve(batch.size());
    for (const GemmOperands& original : batch) {
      GemmOperands given = original;
      // A plan reads a sparse instruction's indices, or else makes them.
      MatrixView& read = given.index.present() ? given.index : options.schedule.swap_operands ? given.b : given.a;
      if (sparse && has_entries(read) && queue.holds(read.data)) read = download_matrix(queue, read, download_);
      if (plan_) {
        plan_->use(datapath, given, options);
      } else {
        plan_.emplace(datapath, given, options);
      }

      const GemmOperands& x = plan_->operands;
      Product& product =
          products.emplace_back(Product{x.a, x.b.transposed(), x.c, x.index, x.scale_a, x.scale_b.transposed()});
      if (plan_->float_scales) {
        product.scale_a = plan_->float_scales->a.scales;
        product.scale_b = plan_->float_scales->b.scales;
      }
      if (given.index.present())
        product.index = options.schedule.swap_operands ? original.index.transposed() : original.index;
      // What the plan has compressed lasts only until the next product.
      if (sparse && !given.index.present() && batch.size() > 1) {
        product.a = compressed_.emplace_back(x.a);
        product.index = compressed_.emplace_back(x.index);
      }
    }
  }

  [[nodiscard]] const Plan& plan() const { return *plan_; }

  std::vector<Product> products;

 private:
  std::optional<Plan> plan_;
  Bytes download_;
  std::vector<Matrix> compressed_;
};

/// Places from `first` to below `end`: in a batch, or in a list of rows or columns.
struct Places {
  Index first;
  Index end;

  [[nodiscard]] Index count() const { return end - first; }
};

/// Products, and rows and columns of the plan's product.
using GpuBlock = std::array<Places, 3>;

class BlockRunner {
 public:
  BlockRunner(Queue& queue, const Datapath& datapath, const PlannedBatch& batch, const GemmOptions& options,
              const Format& d_format, std::byte* d)
      : queue_(queue),
        batch_(batch),
        options_(options),
        swapped_(options.schedule.swap_operands),
        rows_(selected_or_all(swapped_ ? options.cols : options.rows, batch.products.front().a.rows)),
        cols_(selected_or_all(swapped_ ? options.rows : options.cols, batch.products.front().b.rows)),
        adder_(queue, datapath, batch.plan(), options),
        d_format_(d_format),
        d_(d),
        d_is_on_gpu_(queue.holds(d)) {
    for (MatrixView Product::* const operand : kProductOperands) {
      const MatrixView& matrix = batch.products.front().*operand;
      if (has_entries(matrix) && !queue.holds(matrix.data)) on_host_.push_back(operand);
    }
  }

  void run(std::size_t block_bytes) {
    const GpuBlock all{{{0, std::ssize(batch_.products)}, {0, std::ssize(rows_)}, {0, std::ssize(cols_)}}};
    // Asking for the free memory takes longer than a small GEMM does. Blocks below this size would leave the GPU idle.
    constexpr std::size_t kSmallBytes = 64 << 20;
    adder_.lower_budget(block_bytes);
    if (bytes_needed(all) > kSmallBytes) adder_.lower_budget(std::max(queue_.available_bytes() / 2, kSmallBytes));
    run_in_halves(all, outputs_of(all));
    refuse_faults();
  }

 private:
  static double outputs_of(const GpuBlock& block) {
    return static_cast<double>(block[0].count()) * static_cast<double>(block[1].count() * block[2].count());
  }

  static LineSpan span_of(const std::vector<Index>& lines, Places places) {
    const auto [least, most] = std::ranges::minmax(std::span(lines).subspan(places.first, places.count()));
    return {least, most + 1};
  }

  /// The rows and the columns of an operand that a block reads. Float scales have fewer lines, and are taken whole.
  [[nodiscard]] std::array<LineSpan, 2> part_of(MatrixView Product::* operand, const GpuBlock& block) const {
    if (batch_.plan().float_scales && (operand == &Product::scale_a || operand == &Product::scale_b)) return {};
    if (operand == &Product::b || operand == &Product::scale_b) return {span_of(cols_, block[2]), {}};
    return {span_of(rows_, block[1]), operand == &Product::c ? span_of(cols_, block[2]) : LineSpan()};
  }

  [[nodiscard]] double bytes_needed(const GpuBlock& block) const {
    const auto products = static_cast<double>(block[0].count());
    double bytes =
        adder_.bytes_needed(block[0].count(), block[1].count(), block[2].count()) + products * sizeof(Product);
    if (!d_is_on_gpu_) bytes += outputs_of(block) * d_format_.storage_bytes();
    for (MatrixView Product::* const operand : on_host_) {
      const MatrixView& matrix = batch_.products.front().*operand;
      const auto [rows, cols] = part_of(operand, block);
      const Index entries =
          (std::min(rows.end, matrix.rows) - rows.first) * (std::min(cols.end, matrix.cols) - cols.first);
      bytes += products * static_cast<double>(entries * matrix.format->storage_bytes());
    }
    return bytes;
  }

  void run_in_halves(const GpuBlock& block, double all_outputs) {
    const int side = block[0].count() > 1 ? 0 : block[1].count() >= block[2].count() ? 1 : 2;
    if (block[side].count() == 1 || bytes_needed(block) <= adder_.budget()) {
      run_block(block);
      outputs_done_ += outputs_of(block);
      if (options_.progress && !options_.progress(outputs_done_ / all_outputs)) throw Cancelled();
      return;
    }
    GpuBlock first = block;
    GpuBlock second = block;
    first[side].end = second[side].first = block[side].first + block[side].count() / 2;
    run_in_halves(first, all_outputs);
    run_in_halves(second, all_outputs);
  }

  void run_block(const GpuBlock& block) {
    const auto& [product_places, row_places, col_places] = block;
    std::vector<Product> products(batch_.products.begin() + product_places.first,
                                  batch_.products.begin() + product_places.end);
    std::vector<Buffer<std::byte>> uploads;
    for (MatrixView Product::* const operand : on_host_) {
      const auto [rows, cols] = part_of(operand, block);
      uploads.push_back(upload_operand(queue_, products, operand, rows, cols));
    }
    for (MatrixView Product::* const operand : kProductOperands) {
      const Format* const format = adder_.formats()((products.front().*operand).format);
      for (Product& product : products) (product.*operand).format = format;
    }
    const Buffer<Product> gpu_products = upload<Product>(queue_, products);

    // D's rows and columns, which are the block's or their transpose.
    const Places down = swapped_ ? col_places : row_places;
    const Places across = swapped_ ? row_places : col_places;
    const Index d_rows = std::ssize(swapped_ ? cols_ : rows_);
    const Index d_cols = std::ssize(swapped_ ? rows_ : cols_);
    const Index size = d_format_.storage_bytes();
    std::byte* const corner = d_ + ((product_places.first * d_rows + down.first) * d_cols + across.first) * size;
    const Index stacked_rows = product_places.count() * down.count();
    const Buffer<std::byte> result =
        allocate_buffer<std::byte>(queue_, d_is_on_gpu_ ? 0 : stacked_rows * across.count() * size);
    const Index pitch = d_is_on_gpu_ ? d_cols : across.count();
    // A block of several products has all of their rows.
    const ElementJob destination{.d = d_is_on_gpu_ ? corner : result.get(),
                                 .product_stride = down.count() * pitch,
                                 .row_stride = swapped_ ? 1 : pitch,
                                 .col_stride = swapped_ ? pitch : 1};
    for (Index row_class = 0; row_class < batch_.plan().row_classes(); ++row_class)
      run_class(block, row_class, gpu_products.get(), destination);
    if (!d_is_on_gpu_) queue_.download(corner, d_cols * size, result.get(), across.count() * size, stacked_rows);
  }

  void run_class(const GpuBlock& block, Index row_class, const Product* products, ElementJob destination) {
    // One list has the columns, the rows of this class, and their places in the block.
    std::vector<Index> list(cols_.begin() + block[2].first, cols_.begin() + block[2].end);
    std::vector<Index> places;
    for (Index place = 0; place < block[1].count(); ++place) {
      const Index row = rows_[block[1].first + place];
      if (batch_.plan().class_of(row) != row_class) continue;
      list.push_back(row);
      places.push_back(place);
    }
    if (places.empty()) return;
    list.insert(list.end(), places.begin(), places.end());
    const Buffer<Index> lines = upload<Index>(queue_, list);
    const Outputs outputs{.products = products,
                          .rows = lines.get() + block[2].count(),
                          .cols = lines.get(),
                          .product_count = static_cast<int>(block[0].count()),
                          .row_count = static_cast<int>(places.size()),
                          .col_count = static_cast<int>(block[2].count())};
    destination.row_places = outputs.rows + outputs.row_count;
    adder_.compute(outputs, row_class, destination, d_format_);
  }

  /// This waits for the GPU only where there can be a fault.
  void refuse_faults() const {
    const Product& product = batch_.products.front();
    const bool has_narrow_codes = std::ranges::any_of(kProductOperands, [&](MatrixView Product::* operand) {
      return (product.*operand).present() && (product.*operand).format->width() < 8;
    });
    const bool has_integer_sums = product.a.format->is_integer() && !batch_.plan().float_scales;
    if (!has_narrow_codes && (d_format_.has_nan() || has_integer_sums)) return;
    const std::uint32_t fault = adder_.fault();
    if (fault == kNanInD) refuse_nan(d_format_);
    if (fault == kWideCode) throw Error("an operand has a code that is too wide for its format");
  }

  Queue& queue_;
  const PlannedBatch& batch_;
  const GemmOptions& options_;
  bool swapped_;
  std::vector<Index> rows_;
  std::vector<Index> cols_;
  Adder adder_;
  const Format& d_format_;
  std::byte* d_;
  bool d_is_on_gpu_;
  std::vector<MatrixView Product::*> on_host_;
  double outputs_done_ = 0;
};

}  // namespace
}  // namespace gpu

Evidence gemm_on_gpu(const Datapath& datapath, std::span<const GemmOperands> batch, const GemmOptions& options,
                     std::byte* d, std::size_t block_bytes) {
  const std::unique_ptr<gpu::Queue> queue = gpu::open_queue(options.device, options.stream);
  if (batch.empty()) return datapath.operation.evidence;
  const gpu::PlannedBatch planned(*queue, datapath, batch, options);
  const GemmOperands& first = batch.front();
  if (const auto [m, n] = gpu::d_shape(first, options); m != 0 && n != 0) {
    gpu::BlockRunner(*queue, datapath, planned, options, result_format(datapath, options.epilogue, first), d)
        .run(block_bytes);
  }
  return planned.plan().evidence;
}

GemmResult gemm_on_gpu(const Datapath& datapath, std::span<const GemmOperands> batch, const GemmOptions& options) {
  const auto [m, n] = gpu::d_shape(batch.front(), options);
  GemmResult result{
      Matrix::uninitialized(result_format(datapath, options.epilogue, batch.front()), std::ssize(batch) * m, n)};
  result.evidence = gemm_on_gpu(datapath, batch, options, result.d.bytes().data());
  return result;
}

}  // namespace wavemma
