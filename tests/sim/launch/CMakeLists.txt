wavemma_add_tests(launch_tests compiler_test.cpp device_test.cpp encodings.cpp opcodes_test.cpp reader_test.cpp)
target_compile_definitions(launch_tests PRIVATE WAVEMMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
