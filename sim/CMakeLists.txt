wavemma_add_sources(wavemma EXCEPT ^launch/)

# SSSE3 would add a fifth to the kernels' build time for CPUs from before 2009. The kernels need vectors of a
# fixed size, so Arm CPUs use NEON.
if(NOT WAVEMMA_SANITIZER)
  target_compile_definitions(wavemma PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
endif()
add_subdirectory(launch)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC interleaves independent chains only if asked to, and would otherwise pack the kernels' pointers into vectors.
  set_source_files_properties(
    vector/cdna_kernels.cpp vector/exact_kernels.cpp vector/rdna_kernels.cpp
    TARGET_DIRECTORY wavemma
    PROPERTIES COMPILE_OPTIONS "-fschedule-insns;-fsched-pressure;-fno-tree-vectorize;-frounding-math")
  # At -O2, GCC vectorises only loops of a known length, and none that selects among floats.
  set_source_files_properties(
    conversion/blocks.cpp conversion/converter.cpp gemm/result_writer.cpp
    TARGET_DIRECTORY wavemma
    PROPERTIES COMPILE_OPTIONS "-fvect-cost-model=dynamic;-fno-trapping-math")
endif()
