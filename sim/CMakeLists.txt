wavemma_add_sources(wavemma EXCEPT ^launch/)

# SSSE3 would add a fifth to the kernels' build time for CPUs from before 2009. The kernels need vectors of a
# fixed size, so Arm CPUs use NEON.
if(NOT WAVEMMA_SANITIZER)
  target_compile_definitions(wavemma PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
endif()
add_subdirectory(gemm/gpu)
add_subdirectory(launch)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC would pack the kernels' pointers into vectors, undo the order in which they interleave their chains, and assume
  # rounding to nearest. RDNA3's short steps are faster in the order that its scheduler finds.
  file(GLOB kernels vector/*_kernels.cpp vector/decode.cpp vector/extremes.cpp vector/gather.cpp)
  set_property(SOURCE ${kernels} TARGET_DIRECTORY wavemma
               PROPERTY COMPILE_OPTIONS -fno-tree-vectorize -fno-tree-ter -fno-tree-reassoc -frounding-math)
  set_property(SOURCE vector/rdna3_kernels.cpp TARGET_DIRECTORY wavemma
               APPEND PROPERTY COMPILE_OPTIONS -fschedule-insns -fsched-pressure)
  # At -O2, GCC vectorises only loops of a known length, and none that selects among floats.
  set_source_files_properties(
    conversion/blocks.cpp conversion/converter.cpp gemm/result_writer.cpp
    TARGET_DIRECTORY wavemma
    PROPERTIES COMPILE_OPTIONS "-fvect-cost-model=dynamic;-fno-trapping-math")
endif()
