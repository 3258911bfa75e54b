cmake_minimum_required(VERSION 3.22)
project(wavemma_example LANGUAGES CXX)

find_package(wavemma 0.1 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)

add_executable(gemm gemm.cpp)
target_link_libraries(gemm PRIVATE wavemma::wavemma Eigen3::Eigen)

add_executable(kernel_test kernel_test.cpp)
target_link_libraries(kernel_test PRIVATE wavemma::wavemma GTest::gmock GTest::gtest_main)

enable_testing()
add_test(NAME kernel_test COMMAND kernel_test)
