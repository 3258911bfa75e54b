// It needs no header, so that clang compiles it quickly into each kind of file.
#define GLOBAL __attribute__((global))
struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);

struct Parameters {
  short add;
  int* out;
  float scale;
};

extern "C" GLOBAL void affine(Parameters p, char last) {
  const int i = __builtin_amdgcn_workitem_id_x();
  p.out[i] = i * p.scale + p.add + last;
}
