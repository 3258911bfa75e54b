#include "wavemma/io/tensors/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <vector>

#include "wavemma/io/files/zip.h"
#include "wavemma/io/tensors/recorded_format.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr Index kMaxHeaderBytes = 1 << 20;
/// NumPy refuses further keys in the header, but reads it as Python, and so passes over a comment.
constexpr std::string_view kFormatComment = "# wavemma format:";

/// A `descr` without its byte order.
struct NpyType {
  std::string_view name;
  const Format* format;
};

constexpr auto kNumpyTypes = std::to_array<NpyType>({{"f2", &kF16},
                                                     {"f4", &kF32},
                                                     {"f8", &kF64},
                                                     {"i1", &kI8},
                                                     {"i2", &kI16},
                                                     {"i4", &kI32},
                                                     {"i8", &kI64},
                                                     {"u1", &kU8},
                                                     {"u2", &kU16},
                                                     {"u4", &kU32},
                                                     {"u8", &kU64}});
/// bool is i8 because u8 would pass for raw codes. Only ml_dtypes' float8_e5m2 calls itself a one-byte float.
constexpr auto kReadOnlyTypes =
    std::to_array<NpyType>({{"b1", &kI8}, {"f1", &kE5m2}, {"V1", &kU8}, {"V2", &kU16}, {"V4", &kU32}, {"V8", &kU64}});

struct Header {
  NpyType type;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<Index> shape;
  std::string recorded_format;  ///< Of raw codes. May be empty.
};

std::string read_header_text(InputFile& file) {
  const std::string_view start = file.peek(kNpyMagic.size());
  if (start.empty()) file.fail("the file is empty");
  if (start != kNpyMagic) file.fail(fmt::format("this is not an npy file: it starts with '{}'", excerpt(start)));
  const Bytes preamble = file.read(kNpyMagic.size() + 2, "the npy signature");
  const int version = std::to_integer<int>(preamble[kNpyMagic.size()]);
  if (version < 1 || version > 3) file.fail(fmt::format("npy version {} is unknown; 1 to 3 can be read", version));

  Bytes length_field = file.read(version == 1 ? 2 : 4, "the header's length");
  length_field.resize(4);
  const Index length = load_entry<std::uint32_t>(length_field.data(), 0);
  if (length > kMaxHeaderBytes) {
    file.fail(fmt::format("the header claims {} bytes, more than the limit of {}", length, kMaxHeaderBytes));
  }
  const Bytes text = file.read(length, "the header");
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

[[noreturn]] void fail_field(const InputFile& file, std::string_view header, std::string_view key) {
  file.fail(fmt::format("the header has no valid '{}': {}", key, excerpt(trim(header), 120)));
}

/// The header is a Python dictionary. This gives the text from a key's value on.
std::string_view value_of(const InputFile& file, std::string_view header, std::string_view key) {
  const std::string quoted = fmt::format("'{}'", key);
  const std::size_t at = header.find(quoted);
  if (at == std::string_view::npos || at != header.rfind(quoted)) fail_field(file, header, key);
  const std::string_view rest = trim(header.substr(at + quoted.size()));
  if (!rest.starts_with(':')) fail_field(file, header, key);
  return trim(rest.substr(1));
}

NpyType find_type(const InputFile& file, std::string_view name) {
  for (const auto types : {std::span<const NpyType>(kNumpyTypes), std::span<const NpyType>(kReadOnlyTypes)}) {
    if (const auto type = std::ranges::find(types, name, &NpyType::name); type != types.end()) return *type;
  }
  if (name.starts_with('O')) file.fail("the array holds pickled Python objects; save it with a numeric dtype");
  if (name.starts_with('c')) file.fail("the array is complex; save its real and imaginary parts separately");
  if (name.starts_with('U') || name.starts_with('S'))
    file.fail("the array holds strings; save it with a numeric dtype");
  file.fail(fmt::format("the dtype '{}' cannot be read; save integers or floats of up to 64 bits", excerpt(name)));
}

std::vector<Index> parse_npy_shape(const InputFile& file, std::string_view header) {
  const std::string_view tuple = value_of(file, header, "shape");
  const std::size_t end = tuple.find(')');
  if (!tuple.starts_with('(') || end == std::string_view::npos) fail_field(file, header, "shape");
  std::vector<std::string_view> sizes = split(tuple.substr(1, end - 1), ',');
  if (trim(sizes.back()).empty()) sizes.pop_back();
  std::vector<Index> shape;
  for (std::string_view text : sizes) {
    text = trim(text);
    if (text.ends_with('L')) text.remove_suffix(1);  // Python 2's long.
    const auto size = parse_integer(text);
    if (!size) fail_field(file, header, "shape");
    shape.push_back(*size);
  }
  return shape;
}

Header read_header(InputFile& file) {
  const std::string header = replace_all(read_header_text(file), "\"", "'");

  std::string_view descr = value_of(file, header, "descr");
  if (descr.starts_with('[')) file.fail("the array is structured; save one of its fields");
  if (!descr.starts_with('\'')) fail_field(file, header, "descr");
  descr = descr.substr(1, descr.find('\'', 1) - 1);
  const bool big_endian = descr.starts_with('>');
  // Plain bytes have no byte order ('|V2'), and bfloat16 is the only type of two bytes in ml_dtypes.
  const bool is_bfloat16 = descr == "<V2";
  if (descr.find_first_of("<>|=") == 0) descr.remove_prefix(1);

  const std::string_view order = value_of(file, header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) fail_field(file, header, "fortran_order");
  Header read{find_type(file, descr), big_endian, order.starts_with("True"), parse_npy_shape(file, header)};
  if (is_bfloat16) read.recorded_format = kBf16.name;
  if (const std::size_t at = header.find(kFormatComment); at != std::string::npos) {
    read.recorded_format = trim(std::string_view(header).substr(at + kFormatComment.size()));
  }
  return read;
}

/// Where entry `at` of a column-major array belongs in row-major order.
Index row_major_position(std::span<const Index> shape, Index at) {
  Index position = 0;
  for (const Index size : shape) {
    position = position * size + at % size;
    at /= size;
  }
  return position;
}

/// Transposes a few columns at a time, so that the array is never in memory twice.
template <class T>
Bytes read_column_major(InputFile& file, std::span<const Index> shape, Index byte_count, std::string_view what) try {
  constexpr Index kColumnsAtOnce = 64 / sizeof(T);  // A cache line of each row.
  file.require(byte_count, what);
  check_memory(static_cast<double>(byte_count), fmt::format("{}: {}", file.name(), what));
  Bytes bytes = Bytes::uninitialized(byte_count);
  const Index cols = shape.back();
  const Index rows = byte_count / Index{sizeof(T)} / cols;
  const Index step = std::clamp<Index>(cols / 16, 1, kColumnsAtOnce);
  for (Index first = 0; first < cols; first += step) {
    const Index count = std::min(step, cols - first);
    const Bytes columns = file.read(count * rows * Index{sizeof(T)}, what);
    for (Index row = 0; row < rows; ++row) {
      const Index start = row_major_position(shape.first(shape.size() - 1), row) * cols + first;
      for (Index i = 0; i < count; ++i) {
        store_entry(bytes.data(), start + i, load_entry<T>(columns.data(), i * rows + row));
      }
    }
  }
  return bytes;
} catch (const std::bad_alloc&) {
  file.fail(fmt::format("there is not enough memory for {}", what));
}

std::string npy_header_of(const Tensor& tensor) {
  const auto find = [](const Format& wanted) {
    return std::ranges::find_if(kNumpyTypes, [&](const NpyType& type) { return *type.format == wanted; });
  };
  const Format& format = container_format(*tensor.format);
  const bool as_codes = find(format) == kNumpyTypes.end();
  const std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  format.storage_bytes() == 1 ? '|' : '<', find(as_codes ? code_format(format) : format)->name,
                  fmt::join(tensor.shape, ", "), tensor.shape.size() == 1 ? "," : "");
  return as_codes && !format.is_integer() ? fmt::format("{} {} {}", dictionary, kFormatComment, format.name)
                                          : dictionary;
}

}  // namespace

Tensor read_npy(InputFile& file) {
  const Header header = read_header(file);
  const Format& format = *header.type.format;
  Tensor tensor{.format = &format, .shape = header.shape, .untyped = header.type.name.starts_with('V')};
  const Index byte_count = tensor_bytes(format, tensor.shape, file.name());
  const std::string what = fmt::format("the header's {} array of {}", shape_text(tensor.shape), format.name);

  const bool transposed = header.fortran_order && tensor.shape.size() > 1 && byte_count > 0;
  with_storage_type(format, [&]<class T>(T) {
    tensor.bytes =
        transposed ? read_column_major<T>(file, tensor.shape, byte_count, what) : file.read(byte_count, what);
    if (!header.big_endian) return;
    for (std::byte* entry = tensor.bytes.begin(); entry != tensor.bytes.end(); entry += sizeof(T)) {
      std::reverse(entry, entry + sizeof(T));
    }
  });
  file.expect_end(what);
  if (header.type.name == "b1") {
    for (std::byte& entry : tensor.bytes) entry = std::min(entry, std::byte{1});
  }
  if (!header.recorded_format.empty()) apply_recorded_format(file, header.recorded_format, tensor);
  return tensor;
}

void write_npy(OutputFile& file, const Tensor& tensor) {
  check_tensor(tensor, file.name());
  if (*tensor.format == kI4) return write_npy(file, widen_i4(tensor));

  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kPreambleBytes = kNpyMagic.size() + 4;
  std::string header = npy_header_of(tensor);
  header.append(kAlignment - 1 - (kPreambleBytes + header.size()) % kAlignment, ' ') += '\n';
  file.write(kNpyMagic);
  file.write(std::string{1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)});
  file.write(header);
  file.write(tensor.bytes);
}

Tensor read_npz(const InputFile& archive, const ChooseMember& choose) {
  constexpr std::string_view kExtension = ".npy";
  const std::vector<ZipMember> members = read_zip_directory(archive);
  std::vector<std::string> names;
  for (const ZipMember& member : members) {
    if (member.name.ends_with(kExtension)) names.push_back(member.name.substr(0, member.name.rfind('.')));
  }
  if (names.empty()) {
    archive.fail(
        "this is a zip archive without NumPy arrays, as .pt and .xlsx files are; save the array as npy, safetensors "
        "or CSV");
  }
  std::ranges::sort(names);
  const std::string name = choose(names);
  if (std::ranges::count(names, name) > 1) archive.fail(fmt::format("it holds {} twice", member_label(name)));
  const ZipMember& member = *std::ranges::find(members, name + std::string(kExtension), &ZipMember::name);
  InputFile file = open_zip_member(archive, member, fmt::format("{}:{}", archive.name(), excerpt(name)));
  return read_npy(file);
}

}  // namespace wavemma
