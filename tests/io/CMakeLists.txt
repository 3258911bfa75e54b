wavemma_add_tests(io_tests npy_test.cpp output_file_test.cpp safetensors_test.cpp tensor_file_test.cpp
                  text_matrix_test.cpp)
wavemma_add_tests(register_dump_tests register_dump_test.cpp)

wavemma_add_tests(case_file_tests case_file_test.cpp)
