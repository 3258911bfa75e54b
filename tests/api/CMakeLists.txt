wavemma_add_tests(api_tests adapters_test.cpp c_interface_test.cpp matcher_test.cpp)
target_link_libraries(api_tests PRIVATE Eigen3::Eigen)

# tests/cli/test_install.py builds the example against an installation. This only gives clang-tidy its commands.
add_library(cpp_example OBJECT EXCLUDE_FROM_ALL ../../examples/cpp/gemm.cpp ../../examples/cpp/kernel_test.cpp)
target_link_libraries(cpp_example PRIVATE wavemma Eigen3::Eigen GTest::gmock)
