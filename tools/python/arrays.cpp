// Arrays into and out of the extension.
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "bindings.h"
#include "wavemma/sim/gemm/prepared.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using NumpyArray = nb::ndarray<nb::numpy>;

nb::dlpack::dtype unsigned_type(std::size_t bytes) {
  return {.code = static_cast<std::uint8_t>(nb::dlpack::dtype_code::UInt),
          .bits = static_cast<std::uint8_t>(8 * bytes),
          .lanes = 1};
}

/// DLPack's type, as (code, bits, lanes), and a view of the same memory as unsigned integers.
auto view_dlpack(const nb::ndarray<nb::ro, nb::device::cpu>& array) {
  using Foreign = std::remove_cvref_t<decltype(array)>;
  const nb::dlpack::dtype type = array.dtype();
  const nb::capsule owner(new Foreign(array), [](void* owned) noexcept { delete static_cast<Foreign*>(owned); });
  const std::vector<std::size_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  return std::tuple(std::tuple<int, int, int>(type.code, type.bits, type.lanes),
                    nb::ndarray<nb::numpy, nb::ro>(array.data(), shape.size(), shape.data(), owner, array.stride_ptr(),
                                                   unsigned_type((type.bits * type.lanes + 7) / 8)));
}

/// Each byte of the last of at least two dimensions becomes two codes.
ReturnedCodes unpack_fp4(const GivenCodes& given) {
  return to_codes(unpack_pairs(as_pairs(borrow_tensor(given), kE2m1, Pairs::kInRows)));
}

PreparedOperand prepare(std::string_view operand, const GivenCodes& codes, const std::optional<GivenCodes>& scales) {
  const Tensor values = borrow_tensor(codes);
  const Tensor factors = scales ? borrow_tensor(*scales) : Tensor();
  for (const Tensor* tensor : {&values, &factors}) {
    if (tensor->format != nullptr && tensor->shape.size() != 2)
      throw Error(fmt::format("only a matrix can be prepared; this is {}", shape_text(tensor->shape)));
  }
  const nb::gil_scoped_release released;
  return {find_operand(operand), values.matrix(), scales ? factors.matrix() : MatrixView()};
}

/// An array that keeps the prepared operand alive, if it has this part.
template <MatrixView (PreparedOperand::*kPart)() const>
auto part_of(nb::pointer_and_handle<PreparedOperand> prepared) {
  using View = nb::ndarray<nb::numpy, nb::ro>;
  const MatrixView part = (prepared.p->*kPart)();
  std::optional<std::pair<std::string_view, View>> codes;
  if (!part.present()) return codes;
  codes.emplace(part.format->name,
                View(part.data, {static_cast<std::size_t>(part.rows), static_cast<std::size_t>(part.cols)}, prepared.h,
                     {part.row_stride, part.col_stride}, unsigned_type(part.format->storage_bytes())));
  return codes;
}

}  // namespace

Tensor borrow_tensor(const GivenCodes& codes) {
  // The buffer protocol costs a fraction of what DLPack does. The array keeps its memory while the call refers to it.
  Py_buffer buffer;
  if (PyObject_GetBuffer(codes.second.ptr(), &buffer, PyBUF_STRIDES) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&buffer, PyBuffer_Release);
  Tensor tensor{.format = &find_format(codes.first), .shape = {buffer.shape, buffer.shape + buffer.ndim}};
  if (buffer.itemsize != tensor.format->storage_bytes())
    throw nb::type_error("an array's entries do not fit its format");
  (void)tensor_bytes(*tensor.format, tensor.shape, "an array");
  if (buffer.len == 0) return tensor;
  const std::span strides(buffer.strides, buffer.ndim);
  if (!std::ranges::all_of(strides, [&](Py_ssize_t bytes) { return bytes % buffer.itemsize == 0; })) {
    tensor.bytes = Bytes::uninitialized(buffer.len);
    if (PyBuffer_ToContiguous(tensor.bytes.data(), &buffer, buffer.len, 'C') != 0) throw nb::python_error();
    return tensor;
  }
  tensor.borrowed = static_cast<const std::byte*>(buffer.buf);
  if (PyBuffer_IsContiguous(&buffer, 'C') == 0) {
    tensor.strides.resize(strides.size());
    std::ranges::transform(strides, tensor.strides.begin(), [&](Py_ssize_t bytes) { return bytes / buffer.itemsize; });
  }
  return tensor;
}

Tensor to_tensor(const GivenCodes& codes) {
  Tensor tensor = compact(borrow_tensor(codes));
  check_tensor(tensor, "an array");
  return tensor;
}

ReturnedCodes to_codes(Tensor tensor) {
  auto* const bytes = new Bytes(std::move(tensor.bytes));
  const nb::capsule owner(bytes, [](void* owned) noexcept { delete static_cast<Bytes*>(owned); });
  bytes->reserve(1);  // NumPy takes a null pointer for a request to allocate.
  const std::vector<std::size_t> shape(tensor.shape.begin(), tensor.shape.end());
  return {tensor.format->name, NumpyArray(bytes->data(), shape.size(), shape.data(), owner, nullptr,
                                          unsigned_type(tensor.format->storage_bytes()))};
}

void bind_arrays(nb::module_& core) {
  core.def("view_dlpack", view_dlpack);
  core.def("unpack_fp4", unpack_fp4);
  nb::class_<PreparedOperand>(core, "PreparedOperand")
      .def("codes", part_of<&PreparedOperand::codes>)
      .def("scales", part_of<&PreparedOperand::scales>);
  core.def("prepare", prepare);
}

}  // namespace wavemma
