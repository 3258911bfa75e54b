// What a device says of itself.
#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "tools/hip/runtime/allocations.h"
#include "tools/hip/runtime/occupancy.h"
#include "wavemma/support/text.h"

using namespace wavemma::hip;

namespace {

void put_text(char* to, int capacity, const std::string& text) {
  require(capacity > 0);
  std::snprintf(&at(to), capacity, "%s", text.c_str());
}

std::string bus_id_of(int device) { return fmt::format("0000:{:02x}:00.0", device + 1); }

/// What is not set here, such as the sizes of textures, is 0.
hipDeviceProp_t properties_of(Runtime& runtime, int device) {
  runtime.device(device);
  const wavemma::Target& target = runtime.target();
  const wavemma::Card card = runtime.card();
  hipDeviceProp_t all{};
  put_text(all.name, sizeof all.name, fmt::format("wavemma {} ({})", target.name, target.architecture));
  put_text(all.gcnArchName, sizeof all.gcnArchName, std::string(target.name));
  put_text(all.uuid.bytes, sizeof all.uuid.bytes, fmt::format("wavemma-{:07}", device));
  // The name's last two digits are the minor version and the stepping.
  const std::string_view digits = wavemma::split(target.name, '-').front().substr(3);
  all.major = static_cast<int>(wavemma::parse_integer(digits.substr(0, digits.size() - 2)).value_or(0));
  all.minor = digits[digits.size() - 2] - '0';
  all.pciBusID = device + 1;

  all.warpSize = runtime.settings.wave.value_or(target.default_wave);
  all.multiProcessorCount = card.multiprocessors;
  all.maxBlocksPerMultiProcessor = card.simds * card.waves_per_simd;
  all.maxThreadsPerMultiProcessor = card.simds * card.waves_per_simd * target.default_wave;
  all.maxThreadsPerBlock = all.maxThreadsDim[0] = all.maxThreadsDim[1] = all.maxThreadsDim[2] = kLargestBlock;
  all.maxGridSize[0] = INT_MAX;
  all.maxGridSize[1] = all.maxGridSize[2] = 1 << 16;
  all.regsPerBlock = all.regsPerMultiprocessor = card.simds * card.vgprs_per_simd * target.default_wave;
  all.clockRate = all.memoryClockRate = card.clock_mhz * 1000;
  all.clockInstructionRate = 1'000'000;

  all.totalGlobalMem = memory_bytes(card);
  all.totalConstMem = all.memPitch = INT_MAX;
  all.sharedMemPerBlock = all.sharedMemPerBlockOptin = target.instruction_set->memory.lds_bytes;
  all.sharedMemPerMultiprocessor = all.maxSharedMemoryPerMultiProcessor = card.lds_kib << 10;
  all.l2CacheSize = card.l2_mib << 20;
  all.memoryBusWidth = all.textureAlignment = all.texturePitchAlignment = 256;

  all.asyncEngineCount = all.canMapHostMemory = all.canUseHostPointerForRegisteredMem = all.cooperativeLaunch = 1;
  all.concurrentManagedAccess = all.globalL1CacheSupported = all.localL1CacheSupported = all.managedMemory = 1;
  all.hostNativeAtomicSupported = all.hostRegisterSupported = all.memoryPoolsSupported = 1;
  all.streamPrioritiesSupported = all.unifiedAddressing = 1;
  hipDeviceArch_t& arch = all.arch;
  arch.hasGlobalInt32Atomics = arch.hasGlobalFloatAtomicExch = arch.hasSharedInt32Atomics = arch.hasDoubles = 1;
  arch.hasSharedFloatAtomicExch = arch.hasFloatAtomicAdd = arch.hasGlobalInt64Atomics = arch.hasSharedInt64Atomics = 1;
  arch.hasWarpVote = arch.hasWarpBallot = arch.hasWarpShuffle = arch.hasThreadFenceSystem = arch.has3dGrid = 1;
  return all;
}

int attribute_of(Runtime& runtime, int device, hipDeviceAttribute_t attribute) {
  const hipDeviceProp_t all = properties_of(runtime, device);
  const auto values = std::to_array<std::pair<hipDeviceAttribute_t, std::size_t>>({
      {hipDeviceAttributeAsyncEngineCount, all.asyncEngineCount},
      {hipDeviceAttributeCanMapHostMemory, all.canMapHostMemory},
      {hipDeviceAttributeCanUseHostPointerForRegisteredMem, all.canUseHostPointerForRegisteredMem},
      {hipDeviceAttributeClockRate, all.clockRate},
      {hipDeviceAttributeConcurrentManagedAccess, all.concurrentManagedAccess},
      {hipDeviceAttributeCooperativeLaunch, all.cooperativeLaunch},
      {hipDeviceAttributeGlobalL1CacheSupported, all.globalL1CacheSupported},
      {hipDeviceAttributeHostNativeAtomicSupported, all.hostNativeAtomicSupported},
      {hipDeviceAttributeL2CacheSize, all.l2CacheSize},
      {hipDeviceAttributeLocalL1CacheSupported, all.localL1CacheSupported},
      {hipDeviceAttributeComputeCapabilityMajor, all.major},
      {hipDeviceAttributeComputeCapabilityMinor, all.minor},
      {hipDeviceAttributeManagedMemory, all.managedMemory},
      {hipDeviceAttributeMaxBlocksPerMultiProcessor, all.maxBlocksPerMultiProcessor},
      {hipDeviceAttributeMaxBlockDimX, all.maxThreadsDim[0]},
      {hipDeviceAttributeMaxBlockDimY, all.maxThreadsDim[1]},
      {hipDeviceAttributeMaxBlockDimZ, all.maxThreadsDim[2]},
      {hipDeviceAttributeMaxGridDimX, all.maxGridSize[0]},
      {hipDeviceAttributeMaxGridDimY, all.maxGridSize[1]},
      {hipDeviceAttributeMaxGridDimZ, all.maxGridSize[2]},
      {hipDeviceAttributeMaxThreadsPerBlock, all.maxThreadsPerBlock},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor, all.maxThreadsPerMultiProcessor},
      {hipDeviceAttributeMaxPitch, all.memPitch},
      {hipDeviceAttributeMemoryBusWidth, all.memoryBusWidth},
      {hipDeviceAttributeMemoryClockRate, all.memoryClockRate},
      {hipDeviceAttributeMultiprocessorCount, all.multiProcessorCount},
      {hipDeviceAttributePhysicalMultiProcessorCount, all.multiProcessorCount},
      {hipDeviceAttributePciBusId, all.pciBusID},
      {hipDeviceAttributeMaxRegistersPerBlock, all.regsPerBlock},
      {hipDeviceAttributeMaxRegistersPerMultiprocessor, all.regsPerMultiprocessor},
      {hipDeviceAttributeMaxSharedMemoryPerBlock, all.sharedMemPerBlock},
      {hipDeviceAttributeSharedMemPerBlockOptin, all.sharedMemPerBlockOptin},
      {hipDeviceAttributeSharedMemPerMultiprocessor, all.sharedMemPerMultiprocessor},
      {hipDeviceAttributeMaxSharedMemoryPerMultiprocessor, all.maxSharedMemoryPerMultiProcessor},
      {hipDeviceAttributeStreamPrioritiesSupported, all.streamPrioritiesSupported},
      {hipDeviceAttributeTextureAlignment, all.textureAlignment},
      {hipDeviceAttributeTexturePitchAlignment, all.texturePitchAlignment},
      {hipDeviceAttributeTotalConstantMemory, all.totalConstMem},
      {hipDeviceAttributeTotalGlobalMem, all.totalGlobalMem},
      {hipDeviceAttributeUnifiedAddressing, all.unifiedAddressing},
      {hipDeviceAttributeWarpSize, all.warpSize},
      {hipDeviceAttributeMemoryPoolsSupported, all.memoryPoolsSupported},
      {hipDeviceAttributeHostRegisterSupported, all.hostRegisterSupported},
      {hipDeviceAttributeClockInstructionRate, all.clockInstructionRate},
      {hipDeviceAttributeWallClockRate, 100'000},
      {hipDeviceAttributeNumberOfXccs, runtime.card().dies},
      {hipDeviceAttributeMaxAvailableVgprsPerThread, runtime.target().instruction_set->registers.vgprs},
  });
  for (const auto& [name, value] : values) {
    if (name == attribute) return static_cast<int>(std::min<std::size_t>(value, INT_MAX));
  }
  require(attribute <= hipDeviceAttributeMemoryPoolSupportedHandleTypes ||
          (attribute >= hipDeviceAttributeAmdSpecificBegin && attribute <= hipDeviceAttributePciChipId));
  return 0;
}

}  // namespace

hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_tR0600* properties, int device) {
  return api([&](Runtime& runtime) { at(properties) = properties_of(runtime, device); });
}
hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return api([&](Runtime& runtime) { at(value) = attribute_of(runtime, device, attribute); });
}
hipError_t hipDeviceGetName(char* name, int capacity, hipDevice_t device) {
  return api([&](Runtime& runtime) { put_text(name, capacity, properties_of(runtime, device).name); });
}
hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device) {
  return api([&](Runtime& runtime) { at(uuid) = properties_of(runtime, device).uuid; });
}
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device) {
  return api([&](Runtime& runtime) { at(bytes) = properties_of(runtime, device).totalGlobalMem; });
}
hipError_t hipDeviceComputeCapability(int* major, int* minor, hipDevice_t device) {
  return api([&](Runtime& runtime) {
    const hipDeviceProp_t all = properties_of(runtime, device);
    at(major) = all.major;
    at(minor) = all.minor;
  });
}
hipError_t hipDeviceGetPCIBusId(char* bus_id, int capacity, int device) {
  return api([&](Runtime& runtime) {
    runtime.device(device);
    put_text(bus_id, capacity, bus_id_of(device));
  });
}
hipError_t hipDeviceGetByPCIBusId(int* device, const char* bus_id) {
  return api([&](Runtime& runtime) {
    int ordinal = 0;
    while (bus_id_of(ordinal) != &at(bus_id)) require(++ordinal < runtime.settings.devices);
    at(device) = ordinal;
  });
}
