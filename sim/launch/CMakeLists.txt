# The runtime is part of the library. Only jit/ needs LLVM and Boost.
target_sources(wavemma PRIVATE kernel_module.cpp launch.cpp newer_ir.cpp report.cpp)
add_subdirectory(runtime)
add_subdirectory(intrinsics)

# Compiling HIP needs clang only when it is asked for.
target_sources(wavemma PRIVATE hip_compiler.cpp process.cpp)
wavemma_embed(
  compatibility_headers
  ${CMAKE_CURRENT_SOURCE_DIR}/compat
  hip/hip_bf16.h
  hip/hip_bfloat16.h
  hip/hip_ext_ocp.h
  hip/hip_fp16.h
  hip/hip_fp8.h
  hip/hip_runtime.h
  hip/hip_runtime_api.h
  hip/hip_vector_types.h
  wavemma_hip/atomics.h
  wavemma_hip/device_library.h
  wavemma_hip/float16.h
  wavemma_hip/language.h
  wavemma_hip/maths.h
  wavemma_hip/wave.h)

if(WAVEMMA_BUILD_LAUNCH)
  add_subdirectory(llvm)
endif()
