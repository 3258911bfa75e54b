target_sources(
  wavemma
  PRIVATE arithmetic/cdna_steps.cpp
          arithmetic/exact_steps.cpp
          arithmetic/exact_sum.cpp
          arithmetic/models.cpp
          arithmetic/parameters.cpp
          arithmetic/rdna_steps.cpp
          arithmetic/special_values.cpp
          arithmetic/trace.cpp
          convert.cpp
          datapath.cpp
          gemm/block.cpp
          gemm/checks.cpp
          gemm/epilogue.cpp
          gemm/gather.cpp
          gemm/gemm.cpp
          gemm/index_list.cpp
          gemm/plan.cpp
          gemm/schedule.cpp
          model_choice.cpp
          mx.cpp
          parallel.cpp
          register_file.cpp
          rounding_steps.cpp
          vector/cdna_kernels.cpp
          vector/decode.cpp
          vector/engine.cpp
          vector/exact_kernels.cpp
          vector/fma_kernels.cpp
          vector/rdna_kernels.cpp
          vector/register_map.cpp
          wave.cpp)

# SSSE3 would add a fifth to the kernels' build time for processors from before 2009. The kernels need vectors of a
# fixed size, so Arm processors use NEON.
if(NOT WAVEMMA_SANITIZER)
  target_compile_definitions(wavemma PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
endif()
add_subdirectory(launch)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC interleaves independent chains only if asked to, and would otherwise pack the kernels' pointers into vectors.
  set_source_files_properties(
    vector/cdna_kernels.cpp vector/exact_kernels.cpp vector/rdna_kernels.cpp
    TARGET_DIRECTORY wavemma
    PROPERTIES COMPILE_OPTIONS "-fschedule-insns;-fsched-pressure;-fno-tree-vectorize")
endif()
