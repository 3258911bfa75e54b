// Copies and fills. Each synchronous one is its twin on the default stream.
#include "tools/hip/runtime/code.h"
#include "tools/hip/runtime/work.h"

using namespace wavemma::hip;

namespace {

hipError_t enqueue_fill(Region to, hipExtent extent, unsigned value, std::size_t element_bytes, hipStream_t stream) {
  return api([&](Runtime& runtime) { runtime.enqueue(stream, fill_work(runtime, to, extent, value, element_bytes)); });
}

std::byte* part_of_variable(Runtime& runtime, const void* symbol, std::size_t offset, std::size_t bytes) {
  const std::span<std::byte> variable = variable_at(runtime, symbol);
  require(offset <= variable.size() && bytes <= variable.size() - offset);
  return variable.data() + offset;
}

}  // namespace

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  return api([&](Runtime& runtime) { runtime.enqueue(stream, copy_work(runtime, to, from, bytes, kind)); });
}
hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return hipMemcpyAsync(to, from, bytes, kind);
}
hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, kind, stream);
}
hipError_t hipMemcpyHtoD(hipDeviceptr_t to, const void* from, size_t bytes) {
  return hipMemcpy(to, from, bytes, hipMemcpyHostToDevice);
}
hipError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, size_t bytes) {
  return hipMemcpy(to, from, bytes, hipMemcpyDeviceToHost);
}
hipError_t hipMemcpyDtoD(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes) {
  return hipMemcpy(to, from, bytes, hipMemcpyDeviceToDevice);
}
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, const void* from, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyHostToDevice, stream);
}
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDeviceToHost, stream);
}
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDeviceToDevice, stream);
}
hipError_t hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                              hipStream_t stream) {
  return api([&](Runtime& runtime) {
    runtime.device(to_device);
    runtime.device(from_device);
    runtime.enqueue(stream, copy_work(runtime, to, from, bytes, hipMemcpyDeviceToDevice));
  });
}
hipError_t hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return hipMemcpyPeerAsync(to, to_device, from, from_device, bytes);
}
hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                            hipMemcpyKind kind, hipStream_t stream) {
  return api([&](Runtime& runtime) {
    runtime.enqueue(stream, copy_work(runtime, {to, to_pitch}, {from, from_pitch}, {width, height, 1}, kind));
  });
}
hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       hipMemcpyKind kind) {
  return hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind);
}
hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms* copy, hipStream_t stream) {
  return api([&](Runtime& runtime) { runtime.enqueue(stream, copy_work(runtime, at(copy))); });
}
hipError_t hipMemcpy3D(const hipMemcpy3DParms* copy) { return hipMemcpy3DAsync(copy); }

hipError_t hipMemsetAsync(void* to, int byte, size_t bytes, hipStream_t stream) {
  return enqueue_fill({to}, {bytes, 1, 1}, byte, 1, stream);
}
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count, hipStream_t stream) {
  return enqueue_fill({to}, {count, 1, 1}, value, 1, stream);
}
hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count, hipStream_t stream) {
  return enqueue_fill({to}, {count, 1, 1}, value, 2, stream);
}
hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream) {
  return enqueue_fill({to}, {count, 1, 1}, value, 4, stream);
}
hipError_t hipMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height, hipStream_t stream) {
  return enqueue_fill({to, pitch}, {width, height, 1}, byte, 1, stream);
}
hipError_t hipMemset3DAsync(hipPitchedPtr to, int byte, hipExtent extent, hipStream_t stream) {
  return enqueue_fill({to.ptr, to.pitch, to.pitch * to.ysize}, extent, byte, 1, stream);
}
hipError_t hipMemset(void* to, int byte, size_t bytes) { return hipMemsetAsync(to, byte, bytes); }
hipError_t hipMemsetD8(hipDeviceptr_t to, unsigned char value, size_t count) {
  return hipMemsetD8Async(to, value, count);
}
hipError_t hipMemsetD16(hipDeviceptr_t to, unsigned short value, size_t count) {
  return hipMemsetD16Async(to, value, count);
}
hipError_t hipMemsetD32(hipDeviceptr_t to, int value, size_t count) { return hipMemsetD32Async(to, value, count); }
hipError_t hipMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height) {
  return hipMemset2DAsync(to, pitch, byte, width, height);
}
hipError_t hipMemset3D(hipPitchedPtr to, int byte, hipExtent extent) { return hipMemset3DAsync(to, byte, extent); }

hipError_t hipGetSymbolAddress(void** address, const void* symbol) {
  return api([&](Runtime& runtime) { at(address) = variable_at(runtime, symbol).data(); });
}
hipError_t hipGetSymbolSize(size_t* bytes, const void* symbol) {
  return api([&](Runtime& runtime) { at(bytes) = variable_at(runtime, symbol).size(); });
}
hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset, hipMemcpyKind kind,
                                  hipStream_t stream) {
  return api([&](Runtime& runtime) {
    runtime.enqueue(stream, copy_work(runtime, part_of_variable(runtime, symbol, offset, bytes), from, bytes, kind));
  });
}
hipError_t hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, hipMemcpyKind kind,
                                    hipStream_t stream) {
  return api([&](Runtime& runtime) {
    runtime.enqueue(stream, copy_work(runtime, to, part_of_variable(runtime, symbol, offset, bytes), bytes, kind));
  });
}
hipError_t hipMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, hipMemcpyKind kind) {
  return hipMemcpyToSymbolAsync(symbol, from, bytes, offset, kind);
}
hipError_t hipMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, hipMemcpyKind kind) {
  return hipMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind);
}
