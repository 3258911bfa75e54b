wavemma_add_tests(kernel_tests compat_test.cpp kernels_test.cpp)
target_compile_definitions(kernel_tests PRIVATE WAVEMMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
