// Tensor files: whatever is read must be a sound tensor, and must come back when it is written.

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "tests/fuzz/support.h"
#include "tests/fuzz/targets.h"
#include "wavemma/io/tensors/npy.h"
#include "wavemma/io/tensors/safetensors.h"
#include "wavemma/io/text/text_matrix.h"
#include "wavemma/isa/formats/number.h"
#include "wavemma/support/text.h"

namespace wavemma::fuzz {
namespace {

bool same_codes(const Tensor& a, const Tensor& b) { return a.shape == b.shape && a.bytes == b.bytes; }

bool same(const std::optional<Tensor>& a, const std::optional<Tensor>& b) {
  if (!a || !b) return !a && !b;
  return *a->format == *b->format && a->untyped == b->untyped && same_codes(*a, *b);
}

/// The path of a file that `write` has filled.
std::string written(const auto& write) {
  const std::string path = scratch_file("");
  OutputFile file(path);
  write(file);
  file.commit();
  return path;
}

std::optional<Tensor> read_path(const std::string& path, const auto& read) {
  InputFile file(path);
  return attempt([&] { return read(file); });
}

/// A pipe has no size to check a header against. The bytes must fit its buffer.
std::optional<Tensor> read_piped(std::string_view bytes, const auto& read) {
  std::array<int, 2> ends{};
  require(pipe(ends.data()) == 0 && write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes), "pipes work");
  close(ends[1]);
  std::optional<Tensor> tensor = read_path("/dev/fd/" + std::to_string(ends[0]), read);
  close(ends[0]);
  return tensor;
}

void check_binary_file(std::string_view input, const auto& read, const auto& write) {
  const std::optional<Tensor> tensor = read_path(scratch_file(input), read);
  if (input.size() <= PIPE_BUF) require(same(tensor, read_piped(input, read)), "a pipe reads as a file does");
  if (!tensor) throw Error("refused");
  insist([&] { check_tensor(*tensor, "what was read"); });
  require(!read_path(scratch_file(input.substr(0, input.size() - 1)), read), "a file that is cut short is refused");
  const std::string path = insist([&] { return written([&](OutputFile& file) { write(file, *tensor); }); });
  const std::optional<Tensor> again = read_path(path, read);
  require(again && same_codes(*tensor, *again), "what is written is read back");
}

void check_text_round_trip(const Tensor& tensor, TextStyle style) {
  const std::string path = written([&](OutputFile& file) { write_text_matrix(file, tensor, style); });
  const Format& format = *tensor.format;
  const Tensor again = parse_text_matrix(read_text_file(path), "what was written", {.stated = &format});
  require(again.entries() == tensor.entries() && again.matrix().cols == tensor.matrix().cols, "the shape comes back");
  for (Index i = 0; i < tensor.entries(); ++i) {
    const Code changed = again.at(i) ^ tensor.at(i);
    const bool nans = std::isnan(to_double(format, tensor.at(i))) && std::isnan(to_double(format, again.at(i)));
    require(style.hex ? changed == 0 : changed >> format.ignored_bits == 0 || nans, "each value comes back");
  }
}

}  // namespace

void npy(std::string_view input) { check_binary_file(input, read_npy, write_npy); }

void safetensors(std::string_view input) {
  InputFile header(scratch_file(input));
  const std::vector<std::string> names =
      attempt([&] { return read_safetensors_names(header); }).value_or(std::vector<std::string>());
  const std::string name = names.size() > 1 ? names[input.size() % names.size()] : "";
  check_binary_file(
      input, [&](InputFile& file) { return read_safetensors(file, name); },
      [&](OutputFile& file, const Tensor& tensor) {
        write_safetensors(file, {{{name.empty() ? "a" : name, &tensor}}});
      });
}

/// Two bytes choose the options.
void text(std::string_view input) {
  const std::size_t use = take_choice(input, 4);
  const Format* format = take_one_of(input, all_formats());
  const ReadOptions options{
      .expected = use == 1 ? format : nullptr, .stated = use == 2 ? format : nullptr, .hex = use == 3};
  const Tensor tensor = parse_text_matrix(input, "the input", options);
  insist([&] {
    check_tensor(tensor, "what was read");
    check_text_round_trip(tensor, {.separator = " ,\t"[input.size() % 3], .hex = input.size() % 2 == 0});
    if (std::ranges::any_of(input, [](char c) { return c == '\r' || c == '\0' || (c & 0x80) != 0; })) return;
    const std::string windows = "\xef\xbb\xbf" + replace_all(input, "\n", "\r\n");
    require(same(tensor, parse_text_matrix(windows, "the input with CRLF", options)), "line ends do not matter");
  });
}

}  // namespace wavemma::fuzz
