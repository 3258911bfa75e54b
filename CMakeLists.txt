cmake_minimum_required(VERSION 3.22)
project(
  wavemma
  VERSION 0.1.0
  DESCRIPTION "The reference model of AMD's GPU matrix instructions"
  LANGUAGES CXX)

option(WAVEMMA_BUILD_LAUNCH "Build the module that runs kernels, if LLVM and Boost are found" ON)
option(WAVEMMA_BUILD_PYTHON "Build the Python package, if Python and nanobind are found" OFF)
option(WAVEMMA_BUILD_TESTS "Build the tests" OFF)
option(WAVEMMA_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(WAVEMMA_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)

include(cmake/embed.cmake)
include(cmake/settings.cmake)

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)

add_library(wavemma STATIC)
add_library(wavemma::wavemma ALIAS wavemma)
wavemma_configure(wavemma)
# Shared libraries, such as the Python module, link it too.
set_target_properties(wavemma PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(wavemma PRIVATE -fno-semantic-interposition)
target_link_libraries(wavemma PRIVATE fmt::fmt hwy::hwy nlohmann_json::nlohmann_json Eigen3::Eigen OpenSSL::Crypto
                                      Threads::Threads)

add_subdirectory(kernels)
add_subdirectory(tools/explorer)
# Each folder uses only those before it.
foreach(folder isa layouts sim io validation)
  wavemma_add_library_folder(${folder})
endforeach()

add_subdirectory(tools/cli)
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
