// The rest of ROCm 6's and 7's functions, so that any program loads. Each says its name when it is called.
#include <fmt/core.h>

#include "tools/hip/runtime/runtime.h"
#include "tools/hip/runtime/verdict.h"

// clang-format off
#define WAVEMMA_MISSING_FUNCTIONS(X) \
  X(__hipRegisterSurface) X(__hipRegisterTexture) X(hipArray3DCreate) X(hipArray3DGetDescriptor) X(hipArrayCreate) \
  X(hipArrayDestroy) X(hipArrayGetDescriptor) X(hipArrayGetInfo) X(hipBindTexture) X(hipBindTexture2D) \
  X(hipBindTextureToArray) X(hipBindTextureToMipmappedArray) X(hipChooseDevice) X(hipChooseDeviceR0000) \
  X(hipConfigureCall) X(hipCreateChannelDesc) X(hipCreateSurfaceObject) X(hipCreateTextureObject) \
  X(hipCtxDisablePeerAccess) X(hipCtxEnablePeerAccess) X(hipCtxGetApiVersion) X(hipCtxGetCacheConfig) \
  X(hipCtxGetFlags) X(hipCtxGetSharedMemConfig) X(hipCtxSetCacheConfig) X(hipCtxSetSharedMemConfig) \
  X(hipDestroyExternalMemory) X(hipDestroyExternalSemaphore) X(hipDestroySurfaceObject) X(hipDestroyTextureObject) \
  X(hipDeviceGetGraphMemAttribute) X(hipDeviceGetTexture1DLinearMaxWidth) X(hipDeviceGraphMemTrim) \
  X(hipDevicePrimaryCtxGetState) X(hipDevicePrimaryCtxReset) X(hipDevicePrimaryCtxSetFlags) \
  X(hipDeviceSetGraphMemAttribute) X(hipDrvGraphAddMemFreeNode) X(hipDrvGraphAddMemcpyNode) \
  X(hipDrvGraphAddMemsetNode) X(hipDrvGraphExecMemcpyNodeSetParams) X(hipDrvGraphExecMemsetNodeSetParams) \
  X(hipDrvGraphMemcpyNodeGetParams) X(hipDrvGraphMemcpyNodeSetParams) X(hipDrvMemcpy2DUnaligned) X(hipDrvMemcpy3D) \
  X(hipDrvMemcpy3DAsync) X(hipDrvPointerGetAttributes) X(hipExtGetLinkTypeAndHopCount) X(hipExtHostAlloc) \
  X(hipExtLaunchMultiKernelMultiDevice) X(hipExtStreamCreateWithCUMask) X(hipExtStreamGetCUMask) \
  X(hipExternalMemoryGetMappedBuffer) X(hipExternalMemoryGetMappedMipmappedArray) X(hipFreeArray) \
  X(hipFreeMipmappedArray) X(hipGLGetDevices) X(hipGetChannelDesc) X(hipGetDeviceProperties) \
  X(hipGetDevicePropertiesR0000) X(hipGetDriverEntryPoint) X(hipGetDriverEntryPoint_spt) \
  X(hipGetMipmappedArrayLevel) X(hipGetTextureAlignmentOffset) X(hipGetTextureObjectResourceDesc) \
  X(hipGetTextureObjectResourceViewDesc) X(hipGetTextureObjectTextureDesc) X(hipGetTextureReference) \
  X(hipGraphAddBatchMemOpNode) X(hipGraphAddChildGraphNode) X(hipGraphAddEventRecordNode) \
  X(hipGraphAddEventWaitNode) X(hipGraphAddExternalSemaphoresSignalNode) X(hipGraphAddExternalSemaphoresWaitNode) \
  X(hipGraphAddMemAllocNode) X(hipGraphAddMemFreeNode) X(hipGraphAddMemcpyNodeFromSymbol) \
  X(hipGraphAddMemcpyNodeToSymbol) X(hipGraphAddNode) X(hipGraphBatchMemOpNodeGetParams) \
  X(hipGraphBatchMemOpNodeSetParams) X(hipGraphChildGraphNodeGetGraph) X(hipGraphClone) X(hipGraphDebugDotPrint) \
  X(hipGraphDestroyNode) X(hipGraphEventRecordNodeGetEvent) X(hipGraphEventRecordNodeSetEvent) \
  X(hipGraphEventWaitNodeGetEvent) X(hipGraphEventWaitNodeSetEvent) X(hipGraphExecBatchMemOpNodeSetParams) \
  X(hipGraphExecChildGraphNodeSetParams) X(hipGraphExecEventRecordNodeSetEvent) X(hipGraphExecEventWaitNodeSetEvent) \
  X(hipGraphExecExternalSemaphoresSignalNodeSetParams) X(hipGraphExecExternalSemaphoresWaitNodeSetParams) \
  X(hipGraphExecGetFlags) X(hipGraphExecHostNodeSetParams) X(hipGraphExecKernelNodeSetParams) \
  X(hipGraphExecMemcpyNodeSetParams) X(hipGraphExecMemcpyNodeSetParams1D) \
  X(hipGraphExecMemcpyNodeSetParamsFromSymbol) X(hipGraphExecMemcpyNodeSetParamsToSymbol) \
  X(hipGraphExecMemsetNodeSetParams) X(hipGraphExecNodeSetParams) X(hipGraphExecUpdate) \
  X(hipGraphExternalSemaphoresSignalNodeGetParams) X(hipGraphExternalSemaphoresSignalNodeSetParams) \
  X(hipGraphExternalSemaphoresWaitNodeGetParams) X(hipGraphExternalSemaphoresWaitNodeSetParams) X(hipGraphGetEdges) \
  X(hipGraphGetRootNodes) X(hipGraphHostNodeGetParams) X(hipGraphHostNodeSetParams) X(hipGraphInstantiateWithParams) \
  X(hipGraphKernelNodeCopyAttributes) X(hipGraphKernelNodeGetAttribute) X(hipGraphKernelNodeGetParams) \
  X(hipGraphKernelNodeSetAttribute) X(hipGraphKernelNodeSetParams) X(hipGraphMemAllocNodeGetParams) \
  X(hipGraphMemFreeNodeGetParams) X(hipGraphMemcpyNodeGetParams) X(hipGraphMemcpyNodeSetParams) \
  X(hipGraphMemcpyNodeSetParams1D) X(hipGraphMemcpyNodeSetParamsFromSymbol) X(hipGraphMemcpyNodeSetParamsToSymbol) \
  X(hipGraphMemsetNodeGetParams) X(hipGraphMemsetNodeSetParams) X(hipGraphNodeFindInClone) \
  X(hipGraphNodeGetDependencies) X(hipGraphNodeGetDependentNodes) X(hipGraphNodeGetEnabled) X(hipGraphNodeGetType) \
  X(hipGraphNodeSetEnabled) X(hipGraphNodeSetParams) X(hipGraphReleaseUserObject) X(hipGraphRemoveDependencies) \
  X(hipGraphRetainUserObject) X(hipGraphicsGLRegisterBuffer) X(hipGraphicsGLRegisterImage) \
  X(hipGraphicsMapResources) X(hipGraphicsResourceGetMappedPointer) X(hipGraphicsSubResourceGetMappedArray) \
  X(hipGraphicsUnmapResources) X(hipGraphicsUnregisterResource) X(hipImportExternalMemory) \
  X(hipImportExternalSemaphore) X(hipIpcCloseMemHandle) X(hipIpcGetEventHandle) X(hipIpcGetMemHandle) \
  X(hipIpcOpenEventHandle) X(hipIpcOpenMemHandle) X(hipLaunchByPtr) X(hipLaunchCooperativeKernelMultiDevice) \
  X(hipLibraryGetKernel) X(hipLibraryGetKernelCount) X(hipLibraryLoadData) X(hipLibraryLoadFromFile) \
  X(hipLibraryUnload) X(hipLinkAddData) X(hipLinkAddFile) X(hipLinkComplete) X(hipLinkCreate) X(hipLinkDestroy) \
  X(hipMalloc3DArray) X(hipMallocArray) X(hipMallocMipmappedArray) X(hipMemAddressFree) X(hipMemAddressReserve) \
  X(hipMemAdvise_v2) X(hipMemCreate) X(hipMemExportToShareableHandle) X(hipMemGetAccess) \
  X(hipMemGetAllocationGranularity) X(hipMemGetAllocationPropertiesFromHandle) X(hipMemGetHandleForAddressRange) \
  X(hipMemImportFromShareableHandle) X(hipMemMap) X(hipMemMapArrayAsync) X(hipMemPoolExportPointer) \
  X(hipMemPoolExportToShareableHandle) X(hipMemPoolGetAccess) X(hipMemPoolImportFromShareableHandle) \
  X(hipMemPoolImportPointer) X(hipMemPoolSetAccess) X(hipMemPrefetchAsync_v2) X(hipMemRangeGetAttribute) \
  X(hipMemRangeGetAttributes) X(hipMemRelease) X(hipMemRetainAllocationHandle) X(hipMemSetAccess) X(hipMemUnmap) \
  X(hipMemcpy2DArrayToArray) X(hipMemcpy2DFromArray) X(hipMemcpy2DFromArrayAsync) X(hipMemcpy2DFromArrayAsync_spt) \
  X(hipMemcpy2DFromArray_spt) X(hipMemcpy2DToArray) X(hipMemcpy2DToArrayAsync) X(hipMemcpy2DToArrayAsync_spt) \
  X(hipMemcpy2DToArray_spt) X(hipMemcpy3DBatchAsync) X(hipMemcpy3DPeer) X(hipMemcpy3DPeerAsync) X(hipMemcpyAtoA) \
  X(hipMemcpyAtoD) X(hipMemcpyAtoH) X(hipMemcpyAtoHAsync) X(hipMemcpyBatchAsync) X(hipMemcpyDtoA) \
  X(hipMemcpyFromArray) X(hipMemcpyFromArray_spt) X(hipMemcpyHtoA) X(hipMemcpyHtoAAsync) X(hipMemcpyParam2D) \
  X(hipMemcpyParam2DAsync) X(hipMemcpyToArray) X(hipMemsetD2D16) X(hipMemsetD2D16Async) X(hipMemsetD2D32) \
  X(hipMemsetD2D32Async) X(hipMemsetD2D8) X(hipMemsetD2D8Async) X(hipMipmappedArrayCreate) \
  X(hipMipmappedArrayDestroy) X(hipMipmappedArrayGetLevel) X(hipModuleGetFunctionCount) X(hipModuleGetTexRef) \
  X(hipModuleLaunchCooperativeKernelMultiDevice) X(hipModuleLoadFatBinary) X(hipPointerSetAttribute) \
  X(hipSetValidDevices) X(hipSetupArgument) X(hipSignalExternalSemaphoresAsync) X(hipStreamBatchMemOp) \
  X(hipStreamBeginCaptureToGraph) X(hipStreamGetAttribute) X(hipStreamGetCaptureInfo_v2) \
  X(hipStreamGetCaptureInfo_v2_spt) X(hipStreamGetId) X(hipStreamSetAttribute) X(hipStreamUpdateCaptureDependencies) \
  X(hipStreamWaitValue32) X(hipStreamWaitValue64) X(hipStreamWriteValue32) X(hipStreamWriteValue64) \
  X(hipTexObjectCreate) X(hipTexObjectDestroy) X(hipTexObjectGetResourceDesc) X(hipTexObjectGetResourceViewDesc) \
  X(hipTexObjectGetTextureDesc) X(hipTexRefGetAddress) X(hipTexRefGetAddressMode) X(hipTexRefGetArray) \
  X(hipTexRefGetBorderColor) X(hipTexRefGetFilterMode) X(hipTexRefGetFlags) X(hipTexRefGetFormat) \
  X(hipTexRefGetMaxAnisotropy) X(hipTexRefGetMipMappedArray) X(hipTexRefGetMipmapFilterMode) \
  X(hipTexRefGetMipmapLevelBias) X(hipTexRefGetMipmapLevelClamp) X(hipTexRefSetAddress) X(hipTexRefSetAddress2D) \
  X(hipTexRefSetAddressMode) X(hipTexRefSetArray) X(hipTexRefSetBorderColor) X(hipTexRefSetFilterMode) \
  X(hipTexRefSetFlags) X(hipTexRefSetFormat) X(hipTexRefSetMaxAnisotropy) X(hipTexRefSetMipmapFilterMode) \
  X(hipTexRefSetMipmapLevelBias) X(hipTexRefSetMipmapLevelClamp) X(hipTexRefSetMipmappedArray) X(hipUnbindTexture) \
  X(hipUserObjectCreate) X(hipUserObjectRelease) X(hipUserObjectRetain) X(hipWaitExternalSemaphoresAsync) \
  X(hip_init)
// clang-format on

namespace wavemma::hip {
namespace {

hipError_t report_missing(const char* name) {
  fail(fmt::format("{} is not implemented", name));
  return this_thread().last_error = hipErrorNotSupported;
}

}  // namespace

// The label gives the symbol, which a header's declaration or macro of that name cannot disturb.
#define WAVEMMA_MISSING(name)                                            \
  [[gnu::visibility("default")]] hipError_t missing_##name() asm(#name); \
  hipError_t missing_##name() { return report_missing(#name); }
WAVEMMA_MISSING_FUNCTIONS(WAVEMMA_MISSING)

}  // namespace wavemma::hip
