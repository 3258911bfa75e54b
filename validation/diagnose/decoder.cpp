#include "wavemma/validation/diagnose/decoder.h"

#include <map>
#include <mutex>
#include <string_view>
#include <vector>

namespace wavemma::diagnosis {

Decoder::Decoder(const Format& format) : format_(&format) {
  if (format.width() == 32 && !format.is_integer()) f32_mask_ = ~0U << format.ignored_bits;
  // A table of 16-bit codes is larger than the nearest cache, so bf16 is read as the f32 that it is the top of.
  if (format == kBf16) {
    f32_shift_ = 16;
    f32_mask_ = ~0U;
  }
  if (format.width() > 16 || f32_mask_ != 0) return;
  static std::mutex mutex;
  static std::map<std::string_view, std::vector<double>> tables;
  const std::scoped_lock lock(mutex);
  std::vector<double>& table = tables[format.name];
  for (Code code = table.size(); code < Code{1} << (8 * format.storage_bytes()); ++code)
    table.push_back(to_double(format, code & format.code_mask()));
  table_ = table.data();
}

}  // namespace wavemma::diagnosis
