// Graphs of kernels, copies, fills and host functions, built by hand or captured from a stream.
#pragma once

#include <wavemma_hip/api/streams.h>

enum hipStreamCaptureMode { hipStreamCaptureModeGlobal, hipStreamCaptureModeThreadLocal, hipStreamCaptureModeRelaxed };

enum hipStreamCaptureStatus {
  hipStreamCaptureStatusNone,
  hipStreamCaptureStatusActive,
  hipStreamCaptureStatusInvalidated
};

enum hipGraphInstantiateFlags {
  hipGraphInstantiateFlagAutoFreeOnLaunch = 1,
  hipGraphInstantiateFlagUpload,
  hipGraphInstantiateFlagDeviceLaunch = 4,
  hipGraphInstantiateFlagUseNodePriority = 8
};

struct hipKernelNodeParams {
  dim3 blockDim;
  void** extra;
  void* func;
  dim3 gridDim;
  void** kernelParams;
  unsigned sharedMemBytes;
};

struct hipMemsetParams {
  void* dst;
  unsigned elementSize;
  size_t height, pitch;
  unsigned value;
  size_t width;
};

struct hipHostNodeParams {
  hipHostFn_t fn;
  void* userData;
};

WAVEMMA_API hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode);
WAVEMMA_API hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph);
WAVEMMA_API hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status);
WAVEMMA_API hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status,
                                               unsigned long long* id);
WAVEMMA_API hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode);

WAVEMMA_API hipError_t hipGraphCreate(hipGraph_t* graph, unsigned flags);
WAVEMMA_API hipError_t hipGraphDestroy(hipGraph_t graph);
WAVEMMA_API hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count);
WAVEMMA_API hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t* from, const hipGraphNode_t* to,
                                               size_t count);

// A new node waits for the `count` nodes of `after`.
WAVEMMA_API hipError_t hipGraphAddEmptyNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                                            size_t count);
WAVEMMA_API hipError_t hipGraphAddKernelNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                                             size_t count, const hipKernelNodeParams* launch);
WAVEMMA_API hipError_t hipGraphAddMemcpyNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                                             size_t count, const hipMemcpy3DParms* copy);
WAVEMMA_API hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                                               size_t count, void* to, const void* from, size_t bytes,
                                               hipMemcpyKind kind);
WAVEMMA_API hipError_t hipGraphAddMemsetNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                                             size_t count, const hipMemsetParams* fill);
WAVEMMA_API hipError_t hipGraphAddHostNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                                           size_t count, const hipHostNodeParams* call);

WAVEMMA_API hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, hipGraphNode_t* failed,
                                           char* log, size_t capacity);
WAVEMMA_API hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                                    unsigned long long flags);
WAVEMMA_API hipError_t hipGraphUpload(hipGraphExec_t executable, hipStream_t stream);
WAVEMMA_API hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream);
WAVEMMA_API hipError_t hipGraphExecDestroy(hipGraphExec_t executable);
