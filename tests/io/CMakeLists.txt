wavemma_add_tests(io_tests case_file_test.cpp npy_test.cpp output_file_test.cpp register_dump_test.cpp
                  safetensors_test.cpp tensor_file_test.cpp text_matrix_test.cpp)
