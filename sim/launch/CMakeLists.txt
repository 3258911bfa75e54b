# The runtime is part of the library. Only jit/ needs LLVM and Boost.
target_sources(wavemma PRIVATE kernel_module.cpp launch.cpp report.cpp)
add_subdirectory(runtime)
add_subdirectory(intrinsics)

# Compiling HIP needs clang only when it is asked for.
add_subdirectory(compiler)

if(WAVEMMA_BUILD_LAUNCH)
  add_subdirectory(llvm)
endif()
