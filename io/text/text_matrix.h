// Matrices as text: tables, and the nested lists that NumPy, PyTorch and JSON print. See docs/tensor-files.md.
#pragma once

#include <string_view>

#include "wavemma/io/files/output_file.h"
#include "wavemma/io/tensors/tensor.h"

namespace wavemma {

struct ReadOptions {
  /// The format that the caller will convert to. It never converts by itself, and only text looks at it:
  /// - Hex codes must fit it, and get its storage size.
  /// - Rounding a decimal's f64 to it, to nearest even, gives what rounding the decimal itself would.
  const Format* expected = nullptr;
  /// The format of the text, as a printed `dtype=` gives it: codes are its codes, and values are rounded to it.
  const Format* stated = nullptr;
  /// Every value in text is a hex code, even `4000`.
  bool hex = false;
};

/// Decimals and hex floats give f64, hex codes an untyped tensor, and a printed `dtype=` that format.
/// Text without a line end is taken as typed on a command line: there `;` always ends a row, so `1,2;3,4` is 2x2.
/// Throws Error, naming `source_name` and the line, for whatever is wrong or ambiguous.
[[nodiscard]] Tensor parse_text_matrix(std::string_view text, std::string_view source_name, ReadOptions options = {});

struct TextStyle {
  char separator = ' ';
  bool hex = false;  ///< Codes rather than values. Untyped tensors are always written so.
};

/// A line per row, in decimals that round back to the same values. More than two dimensions are written as nested
/// lists. The caller commits the file.
void write_text_matrix(OutputFile& file, const Tensor& tensor, TextStyle style = {});

}  // namespace wavemma
