cmake_minimum_required(VERSION 3.22)
project(wavemma_c_example LANGUAGES C CXX) # The package looks for the C++ library's dependencies.

find_package(wavemma 0.1 REQUIRED)

add_executable(one_instruction one_instruction.c)
set_target_properties(one_instruction PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(one_instruction PRIVATE -Wall -Wextra -pedantic -Werror)
target_link_libraries(one_instruction PRIVATE wavemma::c)
