__device__ int factor = 2;
extern "C" __global__ void scale(int* cell, int addend) { *cell = (*cell + addend) * factor; }
