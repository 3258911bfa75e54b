wavemma_add_tests(device_tests capture_test.cpp probe_test.cpp)

# The stand-ins for the HIP runtime, which tests/cli/test_device.py finds here.
find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h)
if(NOT HIP_INCLUDE_DIR)
  message(STATUS "HIP's headers (libamdhip64-dev) are absent: the tests with a stand-in runtime will skip")
  return()
endif()

foreach(rocm 5 7)
  set(stand_in stand_in_rocm${rocm})
  add_library(${stand_in} MODULE planted_results.cpp stand_in_runtime.cpp)
  wavemma_configure(${stand_in})
  # Like the real library, it is not instrumented: UBSan would object to callers that take hipError_t for an int.
  target_compile_options(${stand_in} PRIVATE -Og -fno-sanitize=all)
  target_include_directories(${stand_in} SYSTEM PRIVATE ${HIP_INCLUDE_DIR})
  target_compile_definitions(${stand_in} PRIVATE __HIP_PLATFORM_AMD__ STAND_IN_ROCM=${rocm})
  target_link_libraries(${stand_in} PRIVATE wavemma)
endforeach()

target_sources(device_tests PRIVATE kernel_check_test.cpp)
target_compile_definitions(device_tests PRIVATE STAND_IN_RUNTIME="$<TARGET_FILE:stand_in_rocm7>")
add_dependencies(device_tests stand_in_rocm7)
