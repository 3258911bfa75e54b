// It needs no header, so that clang compiles it quickly into each kind of file.
#define GLOBAL __attribute__((global))
extern "C" int hipLaunchKernel(...);

struct Parameters {
  short add;
  int* out;
  float scale;
};

extern "C" GLOBAL void affine(Parameters p, char last) {
  const int i = __builtin_amdgcn_workitem_id_x();
  p.out[i] = i * p.scale + p.add + last;
}
