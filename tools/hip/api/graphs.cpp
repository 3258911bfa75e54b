// Graphs. An executable one is its nodes' work in an order that suits their dependencies.
#include <algorithm>

#include "tools/hip/runtime/code.h"
#include "tools/hip/runtime/work.h"

using namespace wavemma::hip;

namespace {

/// A node's handle is a number that no other has.
hipGraphNode_t new_node_handle(Runtime& runtime) {
  return reinterpret_cast<hipGraphNode_t>(++runtime.last_handle);  // NOLINT(performance-no-int-to-ptr)
}

std::size_t index_of_node(const Graph& graph, hipGraphNode_t node) {
  const auto found = std::ranges::find(graph.nodes, node, &Node::handle);
  require(found != graph.nodes.end());
  return found - graph.nodes.begin();
}

hipError_t add_node(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, std::size_t count,
                    const std::function<Work(Runtime&)>& make) {
  return api([&](Runtime& runtime) {
    Graph& own = runtime.graphs[graph];
    Node added{.work = make(runtime), .handle = new_node_handle(runtime)};
    for (std::size_t i = 0; i < count; ++i) added.after.push_back(index_of_node(own, (&at(after))[i]));
    at(node) = added.handle;
    own.nodes.push_back(std::move(added));
  });
}

/// Refuses a cycle.
std::vector<Work> in_order(const Graph& graph) {
  std::vector<Work> order;
  std::vector<bool> done(graph.nodes.size());
  for (std::size_t left = done.size(); left > 0;) {
    const std::size_t before = left;
    for (std::size_t i = 0; i < done.size(); ++i) {
      const Node& node = graph.nodes[i];
      if (done[i] || !std::ranges::all_of(node.after, [&](std::size_t other) -> bool { return done[other]; })) continue;
      if (node.work) order.push_back(node.work);
      done[i] = true;
      --left;
    }
    require(left < before);
  }
  return order;
}

}  // namespace

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  return api([&](Runtime& runtime) {
    Stream& own = runtime.stream(stream);
    require(&own != &runtime.default_stream, hipErrorStreamCaptureUnsupported);
    require(own.capture() == nullptr, hipErrorIllegalState);
    own.last_capture = std::make_shared<Capture>(Capture{.origin = stream, .id = ++runtime.last_handle});
  });
}
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  return api([&](Runtime& runtime) {
    at(graph) = nullptr;
    Capture* const capture = runtime.stream(stream).capture();
    if (capture == nullptr) throw Refusal{hipErrorIllegalState};
    require(capture->origin == stream, hipErrorStreamCaptureUnmatched);
    require(std::exchange(capture->status, hipStreamCaptureStatusNone) == hipStreamCaptureStatusActive,
            hipErrorStreamCaptureInvalidated);
    for (Node& node : capture->graph.nodes) node.handle = new_node_handle(runtime);
    *graph = runtime.graphs.add(std::move(capture->graph));
  });
}
hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long* id) {
  return api([&](Runtime& runtime) {
    const Capture* const capture = runtime.stream(stream).capture();
    at(status) = capture != nullptr ? capture->status : hipStreamCaptureStatusNone;
    if (capture != nullptr && id != nullptr) *id = capture->id;
  });
}
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return hipStreamGetCaptureInfo(stream, status, nullptr);
}
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return api([&](Runtime&) { std::swap(at(mode), this_thread().capture_mode); });
}

hipError_t hipGraphCreate(hipGraph_t* graph, unsigned flags) {
  return api([&](Runtime& runtime) {
    require(flags == 0);
    at(graph) = runtime.graphs.add({});
  });
}
hipError_t hipGraphDestroy(hipGraph_t graph) {
  return api([&](Runtime& runtime) { runtime.graphs.remove(graph); });
}
hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
  return api([&](Runtime& runtime) {
    const std::vector<Node>& all = runtime.graphs[graph].nodes;
    for (std::size_t i = 0; nodes != nullptr && i < at(count); ++i) nodes[i] = i < all.size() ? all[i].handle : nullptr;
    at(count) = nodes == nullptr ? all.size() : std::min(all.size(), at(count));
  });
}
hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t* from, const hipGraphNode_t* to,
                                   size_t count) {
  return api([&](Runtime& runtime) {
    Graph& own = runtime.graphs[graph];
    for (std::size_t i = 0; i < count; ++i)
      own.nodes[index_of_node(own, (&at(to))[i])].after.push_back(index_of_node(own, (&at(from))[i]));
  });
}

hipError_t hipGraphAddEmptyNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, size_t count) {
  return add_node(node, graph, after, count, [](Runtime&) { return Work(); });
}
hipError_t hipGraphAddKernelNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
                                 const hipKernelNodeParams* launch) {
  return add_node(node, graph, after, count, [&](Runtime& runtime) {
    auto* const function = static_cast<hipFunction_t>(at(launch).func);
    return launch_work(
        runtime, runtime.functions.has(function) ? function : function_at(runtime, function),
        {launch->gridDim, launch->blockDim, launch->sharedMemBytes, launch->kernelParams, launch->extra});
  });
}
hipError_t hipGraphAddMemcpyNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
                                 const hipMemcpy3DParms* copy) {
  return add_node(node, graph, after, count, [&](Runtime& runtime) { return copy_work(runtime, at(copy)); });
}
hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
                                   void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return add_node(node, graph, after, count,
                  [&](Runtime& runtime) { return copy_work(runtime, to, from, bytes, kind); });
}
hipError_t hipGraphAddMemsetNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
                                 const hipMemsetParams* fill) {
  return add_node(node, graph, after, count, [&](Runtime& runtime) {
    const hipMemsetParams& own = at(fill);
    return fill_work(runtime, {own.dst, own.pitch}, {own.width, own.height, 1}, own.value, own.elementSize);
  });
}
hipError_t hipGraphAddHostNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
                               const hipHostNodeParams* call) {
  return add_node(node, graph, after, count, [&](Runtime&) {
    require(at(call).fn != nullptr);
    return host_work([own = *call] { own.fn(own.userData); });
  });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph, unsigned long long /*flags*/) {
  return api([&](Runtime& runtime) { at(executable) = runtime.executables.add(in_order(runtime.graphs[graph])); });
}
hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, hipGraphNode_t* /*failed*/, char* /*log*/,
                               size_t /*capacity*/) {
  return hipGraphInstantiateWithFlags(executable, graph, 0);
}
hipError_t hipGraphUpload(hipGraphExec_t executable, hipStream_t /*stream*/) {
  return api([&](Runtime& runtime) { require(runtime.executables.has(executable)); });
}
hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return api([&](Runtime& runtime) {
    // A copy, since another thread may destroy the graph while a host node runs.
    for (Work& work : std::vector(runtime.executables[executable])) runtime.enqueue(stream, std::move(work));
  });
}
hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  return api([&](Runtime& runtime) { runtime.executables.remove(executable); });
}
