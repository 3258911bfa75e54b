// Calls HIP as programs do. The first argument names a part; it prints each expectation that fails.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

#include <string>
#include <thread>
#include <vector>

#define EXPECT(...) ((__VA_ARGS__) ? 0 : std::printf("line %d: %s\n", __LINE__, #__VA_ARGS__))
#define OK(...) EXPECT((__VA_ARGS__) == hipSuccess)

__device__ int counter = 5;
__constant__ int table[4];
__managed__ int shared_total = 100;

struct Step {
  char sign;
  double size;
};

__global__ void add(int* cells, int amount) { cells[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void add_step(char bias, Step step, int* cell) { *cell += bias + step.sign * static_cast<int>(step.size); }
__global__ void use_variables() { shared_total += counter++ + table[2]; }
__global__ __launch_bounds__(128) void with_lds(int* cells) {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x] = threadIdx.x;
  __syncthreads();
  cells[threadIdx.x] = dynamic[blockDim.x - 1 - threadIdx.x];
}
__global__ void across_grid(int* cells) {
  if (threadIdx.x == 0) cells[blockIdx.x] = blockIdx.x + 1;
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) cells[gridDim.x + blockIdx.x] = cells[gridDim.x - 1 - blockIdx.x];
}
__global__ void greet() { printf("workgroup %d\n", static_cast<int>(blockIdx.x)); }
__global__ void insist(int value) { assert(value == 1); }
__global__ void unknown() { asm volatile(".long 0xffffffff"); }
__global__ void spin(volatile int* flag) {
  while (*flag == 0) {
  }
}
__global__ void read_unwritten(int* cell) {
  __shared__ volatile int never[64];
  *cell = never[3];
}

int* managed_cells(int count) {
  int* cells = nullptr;
  OK(hipMallocManaged(&cells, count * sizeof(int)));
  OK(hipMemset(cells, 0, count * sizeof(int)));
  return cells;
}

void describe() {
  hipDeviceProp_t properties;
  int devices = 0;
  int wave = 0;
  OK(hipGetDeviceCount(&devices));
  OK(hipGetDeviceProperties(&properties, devices - 1));
  OK(hipDeviceGetAttribute(&wave, hipDeviceAttributeWarpSize, 0));
  EXPECT(wave == properties.warpSize);
  EXPECT(hipSetDevice(devices) == hipErrorInvalidDevice);
  std::printf("%d %s %d.%d wave %d lds %zu\n", devices, properties.gcnArchName, properties.major, properties.minor,
              wave, properties.sharedMemPerBlock);
}

// What was freed or destroyed stays so, whatever is made after it.
void stale() {
  int* freed = nullptr;
  int* next = nullptr;
  OK(hipMalloc(&freed, 4));
  OK(hipFree(freed));
  OK(hipMalloc(&next, 4));
  EXPECT(hipMemset(freed, 1, 4) == hipErrorInvalidValue);
  EXPECT(hipMemcpy(next, freed, 4, hipMemcpyDeviceToDevice) == hipErrorInvalidValue);
  EXPECT(hipMemcpy(freed, next, 4, hipMemcpyDefault) == hipErrorInvalidValue);
  EXPECT(hipFree(freed) == hipErrorInvalidValue);
  OK(hipFree(next));

  hipStream_t streams[2];
  hipEvent_t events[2];
  OK(hipStreamCreate(&streams[0]));
  OK(hipStreamDestroy(streams[0]));
  OK(hipStreamCreate(&streams[1]));
  OK(hipEventCreate(&events[0]));
  OK(hipEventDestroy(events[0]));
  OK(hipEventCreate(&events[1]));
  EXPECT(hipEventRecord(events[1], streams[0]) == hipErrorInvalidHandle);
  EXPECT(hipEventRecord(events[0], streams[1]) == hipErrorInvalidHandle);
  OK(hipEventRecord(events[1], streams[1]));
}

void memory() {
  int* device = nullptr;
  int* pinned = nullptr;
  std::vector<int> own(8, 3);
  OK(hipMalloc(&device, 32));
  OK(hipHostMalloc(&pinned, 32));
  OK(hipHostRegister(own.data(), 32, 0));
  EXPECT(hipHostRegister(own.data() + 1, 4, 0) == hipErrorHostMemoryAlreadyRegistered);
  OK(hipMemsetD32(device, 0x10002, 7));
  OK(hipMemcpy(pinned, device, 32, hipMemcpyDefault));
  add<<<1, 4>>>(pinned + 4, 1);
  add<<<2, 4>>>(own.data(), 1);
  EXPECT(pinned[3] == 0x10002 && pinned[6] == 0x10003 && pinned[7] == 1 && own[7] == 4);
  OK(hipHostUnregister(own.data()));

  hipPointerAttribute_t what;
  OK(hipPointerGetAttributes(&what, device + 3));
  EXPECT(what.type == hipMemoryTypeDevice);
  OK(hipPointerGetAttributes(&what, own.data()));
  EXPECT(what.type == hipMemoryTypeUnregistered);

  char* rows = nullptr;
  size_t pitch = 0;
  char text[7] = {};
  OK(hipMallocPitch(&rows, &pitch, 3, 2));
  OK(hipMemcpy2D(rows, pitch, "abcdef", 3, 3, 2, hipMemcpyHostToDevice));
  OK(hipMemset2D(rows + 1, pitch, '-', 1, 2));
  OK(hipMemcpy2D(text, 3, rows, pitch, 3, 2, hipMemcpyDeviceToHost));
  EXPECT(std::string(text) == "a-cd-f");
  EXPECT(hipMemcpy2D(text, 2, rows, pitch, 2, 3, hipMemcpyDeviceToHost) == hipErrorInvalidValue);

  EXPECT(hipMemcpy(device + 1, own.data(), 32, hipMemcpyHostToDevice) == hipErrorInvalidValue);
  EXPECT(hipFree(device + 1) == hipErrorInvalidValue);
  OK(hipFree(device));
  EXPECT(hipFree(device) == hipErrorInvalidValue);
  EXPECT(hipMemcpy(own.data(), device, 4, hipMemcpyDeviceToHost) == hipErrorInvalidValue);
  EXPECT(hipMalloc(&device, size_t{1} << 50) == hipErrorOutOfMemory && device == nullptr);
  OK(hipMallocAsync(&device, 4, nullptr));
  OK(hipFreeAsync(device, nullptr));
}

void variables() {
  int value = 20;
  OK(hipMemcpyToSymbol(HIP_SYMBOL(table), &value, 4, 8));
  use_variables<<<1, 1>>>();
  shared_total += 1000;
  use_variables<<<1, 1>>>();
  OK(hipMemcpyFromSymbol(&value, counter, 4));
  EXPECT(value == 7 && shared_total == 1151);
  EXPECT(hipMemcpyToSymbol(table, &value, 4, 16) == hipErrorInvalidValue);
  EXPECT(hipMemcpyToSymbol(value, &value, 4) == hipErrorInvalidSymbol);
  OK(hipDeviceReset());
  OK(hipMemcpyFromSymbol(&value, counter, 4));
  EXPECT(value == 5);
}

void launches() {
  int* cells = managed_cells(128);
  add<<<1, 1025>>>(cells, 1);
  OK(hipDeviceSynchronize());
  EXPECT(hipPeekAtLastError() == hipErrorInvalidConfiguration && hipGetLastError() == hipErrorInvalidConfiguration);
  OK(hipGetLastError());
  with_lds<<<1, 256, 1024>>>(cells);
  EXPECT(hipGetLastError() == hipErrorLaunchFailure);
  with_lds<<<1, 128, 1 << 20>>>(cells);
  EXPECT(hipGetLastError() == hipErrorInvalidValue);
  EXPECT(hipLaunchKernel(cells, 1, 1, nullptr) == hipErrorInvalidDeviceFunction);
  with_lds<<<1, 128, 512>>>(cells);
  add_step<<<1, 1>>>(2, {-1, 30}, cells);
  EXPECT(cells[0] == 99 && cells[126] == 1);

  int blocks = 0;
  int grid = 0;
  int block = 0;
  hipDeviceProp_t properties;
  OK(hipGetDeviceProperties(&properties, 0));
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0));
  EXPECT(blocks * 256 == properties.maxThreadsPerMultiProcessor);
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, with_lds, 128, properties.sharedMemPerMultiprocessor / 4));
  OK(hipOccupancyMaxPotentialBlockSize(&grid, &block, with_lds));
  EXPECT(blocks == 4 && block == 128);

  void* function = nullptr;
  OK(hipGetProcAddress("hipGetDeviceProperties", &function, 600, 0));
  EXPECT(function != nullptr && hipGetProcAddress("hipNothing", &function, 600, 0) == hipErrorInvalidValue);
}

void cooperative() {
  int* cells = managed_cells(8);
  void* arguments[] = {&cells};
  OK(hipLaunchCooperativeKernel(across_grid, 4, 128, arguments, 0, nullptr));
  EXPECT(cells[4] == 4 && cells[7] == 1);
  EXPECT(hipLaunchCooperativeKernel(across_grid, 1 << 20, 128, arguments, 0, nullptr) ==
         hipErrorCooperativeLaunchTooLarge);
}

void twice(void* cell) { *static_cast<int*>(cell) *= 2; }

void streams() {
  int* cell = managed_cells(1);
  hipStream_t first, second;
  hipEvent_t start, stop;
  float milliseconds = -1;
  OK(hipStreamCreate(&first));
  OK(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  OK(hipEventRecord(start, first));
  EXPECT(hipEventElapsedTime(&milliseconds, start, stop) == hipErrorInvalidHandle);
  add<<<1, 1, 0, first>>>(cell, 1);
  OK(hipLaunchHostFunc(first, twice, cell));
  OK(hipEventRecord(stop, first));
  OK(hipEventElapsedTime(&milliseconds, start, stop));
  EXPECT(*cell == 2 && milliseconds > 0);

  hipGraph_t graph;
  hipGraphExec_t executable;
  OK(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
  add<<<1, 1, 0, first>>>(cell, 3);
  OK(hipEventRecord(start, first));
  OK(hipStreamWaitEvent(second, start));
  OK(hipLaunchHostFunc(second, twice, cell));
  OK(hipEventRecord(stop, second));
  OK(hipStreamWaitEvent(first, stop));
  OK(hipStreamEndCapture(first, &graph));
  EXPECT(*cell == 2);
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  for (hipStream_t stream : {first, second}) OK(hipGraphLaunch(executable, stream));
  EXPECT(*cell == 26);

  hipGraphNode_t call, fill;
  const hipHostNodeParams doubling{twice, cell};
  const hipMemsetParams filling{cell, 4, 1, 0, 21, 1};
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddHostNode(&call, graph, nullptr, 0, &doubling));
  OK(hipGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling));
  OK(hipGraphAddDependencies(graph, &fill, &call, 1));
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  OK(hipGraphLaunch(executable, nullptr));
  EXPECT(*cell == 42);
  OK(hipStreamDestroy(first));
  EXPECT(hipStreamSynchronize(first) == hipErrorInvalidHandle);
}

void threads() {
  int* cell = managed_cells(1);
  std::vector<std::thread> all;
  for (int i = 0; i < 4; ++i) {
    all.emplace_back([=] {
      for (int j = 0; j < 50; ++j) add<<<1, 1, 0, hipStreamPerThread>>>(cell, 1);
      EXPECT(hipSetDevice(-1) != hipSuccess);
    });
  }
  for (std::thread& thread : all) thread.join();
  OK(hipGetLastError());
  EXPECT(*cell == 200);
}

void modules(const char* path) {
  hipModule_t module;
  hipFunction_t function;
  EXPECT(hipModuleLoad(&module, "absent.co") == hipErrorFileNotFound);
  EXPECT(hipModuleLoadData(&module, "text") == hipErrorInvalidImage);
  OK(hipModuleLoad(&module, path));
  EXPECT(hipModuleGetFunction(&function, module, "absent") == hipErrorNotFound);
  OK(hipModuleGetFunction(&function, module, "scale"));
  struct {
    int* cell;
    int addend;
  } block{managed_cells(1), 3};
  size_t bytes = sizeof block;
  void* arguments[] = {&block.cell, &block.addend};
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &block, HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes, HIP_LAUNCH_PARAM_END};
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  void* factor = nullptr;
  OK(hipModuleGetGlobal(&factor, nullptr, module, "factor"));
  OK(hipMemsetD32(factor, 10, 1));
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  EXPECT(*block.cell == 90);
  OK(hipModuleUnload(module));
  EXPECT(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) == hipErrorInvalidHandle);
}

/// Made before the runtime's first launch, so destroyed after whatever that made.
struct Late {
  int* cell = nullptr;
  ~Late() {
    if (cell == nullptr) return;
    add<<<1, 2>>>(cell, 1);
    std::printf("late %d\n", *cell);
    OK(hipFree(cell));
  }
} late;

int main(int count, char** words) {
  const std::string part = words[1];
  if (part == "describe") describe();
  if (part == "memory") memory();
  if (part == "stale") stale();
  if (part == "variables") variables();
  if (part == "launches") launches();
  if (part == "cooperative") cooperative();
  if (part == "streams") streams();
  if (part == "threads") threads();
  if (part == "modules") modules(words[2]);
  if (part == "printf") {
    std::puts("before");
    greet<<<2, 1>>>();
    std::puts("after");
  }
  if (part == "host-pointer") {
    int cell = 0;
    for (int i = 0; i < 3; ++i) add<<<1, 1>>>(&cell, 1);
    return count > 2 ? std::atoi(words[2]) : 0;
  }
  if (part == "late") add_step<<<1, 1>>>(4, {}, late.cell = managed_cells(1));
  if (part == "warning") read_unwritten<<<1, 1>>>(managed_cells(1));
  if (part == "missing") EXPECT(hipFreeArray(nullptr) == hipErrorNotSupported);
  if (part == "assert" || part == "spin" || part == "unknown") {
    if (part == "assert") insist<<<1, 1>>>(2);
    if (part == "spin") spin<<<1, 1>>>(managed_cells(1));
    if (part == "unknown") unknown<<<1, 1>>>();
    std::puts(hipGetErrorName(hipDeviceSynchronize()));
    EXPECT(hipDeviceSynchronize() != hipSuccess);
  }
}
