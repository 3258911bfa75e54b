wavemma_add_tests(convert_tests convert_test.cpp converter_test.cpp mx_test.cpp)
wavemma_add_tests(register_file_tests register_file_test.cpp)
wavemma_add_tests(request_tests request_test.cpp)

wavemma_add_tests(sim_tests batch_test.cpp gemm_test.cpp hard_data.cpp register_kernel.cpp schedule_test.cpp steps_test.cpp
                  vector_test.cpp wave_test.cpp witness_test.cpp)
target_link_libraries(sim_tests PRIVATE hwy::hwy ${MPFR_LIBRARY})
add_subdirectory(launch)
