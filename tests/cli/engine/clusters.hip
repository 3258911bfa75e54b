// The workgroups of a cluster pass values round a ring.
extern "C" __global__ void ring(int* slots, int* out) {
  const int size = __builtin_amdgcn_cluster_workgroup_max_id_x() + 1;
  const int member = __builtin_amdgcn_cluster_workgroup_id_x();
  const int cluster = __builtin_amdgcn_cluster_id_x();
  slots[cluster * size + member] = 10 * cluster + member;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "cluster");
  __builtin_amdgcn_s_cluster_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "cluster");
  out[blockIdx.x] = slots[cluster * size + (member + 1) % size];
}
