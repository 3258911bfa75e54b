find_package(benchmark REQUIRED)

# The baseline gets the machine's own vector width. It is a shared library with hidden symbols, so that none of its
# inline functions can stand in for the project's portable ones.
add_library(wavemma_bench_baseline SHARED baseline.cpp)
wavemma_configure(wavemma_bench_baseline)
target_link_libraries(wavemma_bench_baseline PRIVATE Eigen3::Eigen)
target_compile_options(wavemma_bench_baseline PRIVATE -O3 -march=native -ffp-contract=fast -fvisibility=hidden)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC bug 105593: false alarms in the AVX-512 intrinsics that Eigen uses.
  target_compile_options(wavemma_bench_baseline PRIVATE -Wno-maybe-uninitialized -Wno-uninitialized)
endif()

add_executable(wavemma_bench conversions.cpp launches.cpp main.cpp problem.cpp)
wavemma_configure(wavemma_bench)
target_link_libraries(wavemma_bench PRIVATE wavemma wavemma_bench_baseline fmt::fmt benchmark::benchmark)
set_target_properties(wavemma_bench PROPERTIES OUTPUT_NAME wavemma-bench RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
