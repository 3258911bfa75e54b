cmake_minimum_required(VERSION 3.22)
project(
  wavemma
  VERSION 0.1.0
  DESCRIPTION "The reference model of AMD's GPU matrix instructions"
  LANGUAGES CXX)

# Within another project, only the library is built by default.
option(WAVEMMA_BUILD_CLI "Build the wavemma program" ${PROJECT_IS_TOP_LEVEL})
option(WAVEMMA_BUILD_LAUNCH "Build the module that runs kernels, if LLVM is found" ${PROJECT_IS_TOP_LEVEL})
option(WAVEMMA_BUILD_GPU "Build the modules for the GEMM on a GPU, if nvcc or hipcc is found" ${PROJECT_IS_TOP_LEVEL})
option(WAVEMMA_INSTALL "Add the rules for `cmake --install`" ${PROJECT_IS_TOP_LEVEL})
option(WAVEMMA_BUILD_PYTHON "Build the Python package, if Python and nanobind are found" OFF)
option(WAVEMMA_BUILD_TESTS "Build the tests" OFF)
option(WAVEMMA_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(WAVEMMA_UNITY_BUILD "Compile several sources at a time: faster from scratch, slower after one edit" ON)
option(WAVEMMA_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
set(WAVEMMA_CUDA_ARCHITECTURE "" CACHE STRING "As in 90. Default: that of this machine's first GPU, or else 90")
set(WAVEMMA_HIP_ARCHITECTURE "" CACHE STRING "As in gfx942. Default: that of this machine's GPU, or else no module")
set(WAVEMMA_SANITIZER "" CACHE STRING "With clang: address (which includes UBSan) or thread")

include(cmake/embed.cmake)
include(cmake/settings.cmake)

wavemma_find(Eigen3::Eigen Eigen3 NO_MODULE)
wavemma_find(fmt::fmt fmt)
wavemma_find(hwy::hwy hwy)
wavemma_find(nlohmann_json::nlohmann_json nlohmann_json)
wavemma_find(ZLIB::ZLIB ZLIB)
find_package(Threads REQUIRED)

add_library(wavemma STATIC)
add_library(wavemma::wavemma ALIAS wavemma)
wavemma_configure(wavemma)
# Shared libraries, such as the Python module, link it too.
set_target_properties(wavemma PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(wavemma PRIVATE -fno-semantic-interposition)
# An installed library has no need of the two that are only headers.
target_link_libraries(wavemma PRIVATE fmt::fmt hwy::hwy $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
                                      $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads ZLIB::ZLIB)
if(WAVEMMA_SANITIZER)
  include(cmake/sanitizers.cmake)
endif()

add_subdirectory(kernels)
# Each folder uses only those before it.
foreach(folder support isa layouts sim io render validation)
  wavemma_add_library_folder(${folder})
endforeach()
add_subdirectory(api)

if(WAVEMMA_BUILD_CLI OR WAVEMMA_BUILD_PYTHON)
  add_subdirectory(tools/cli)
  # An instrumented runtime could not be loaded by the programs that it is for.
  if(TARGET wavemma_jit AND NOT WAVEMMA_SANITIZER)
    add_subdirectory(tools/hip)
  endif()
endif()
if(WAVEMMA_BUILD_PYTHON)
  add_subdirectory(tools/python)
endif()
if(WAVEMMA_BUILD_BENCHMARKS)
  add_subdirectory(tools/bench)
endif()
if(WAVEMMA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WAVEMMA_UNITY_BUILD)
  include(cmake/unity.cmake)
endif()
if(WAVEMMA_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/debian.cmake)
  endif()
endif()
