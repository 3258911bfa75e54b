# The runtime is part of the library. Only jit/ needs LLVM and Boost.
target_sources(wavemma PRIVATE report.cpp)
add_subdirectory(intrinsics)
