# These are for AMD targets, so the library holds them as text.
wavemma_embed(
  kernel_files
  ${CMAKE_CURRENT_SOURCE_DIR}
  attention.hip
  fragment.h
  mfma_gemm.hip
  mxfp4_gemm_gfx1250.hip
  mxfp4_gemm_gfx950.hip
  skinny_gemm.hip
  sparse_gemm.hip
  tiled_gemm.hip
  wmma_gemm.hip)
