wavemma_add_tests(convert_tests convert_test.cpp converter_test.cpp mx_test.cpp)
wavemma_add_tests(register_file_tests register_file_test.cpp)
wavemma_add_tests(request_tests request_test.cpp)

wavemma_add_tests(sim_tests batch_test.cpp gemm_test.cpp hard_data.cpp register_kernel.cpp schedule_test.cpp steps_test.cpp
                  vector_test.cpp wave_test.cpp witness_test.cpp)
target_link_libraries(sim_tests PRIVATE hwy::hwy ${MPFR_LIBRARY})
add_subdirectory(launch)

# An instrumented program cannot load the HIP runtime.
if(NOT WAVEMMA_SANITIZER)
  wavemma_add_tests(gpu_tests gpu_test.cpp hard_data.cpp)
  add_dependencies(gpu_tests wavemma_gpu_modules)
endif()
if(TARGET wavemma_hip)
  set(module ${CMAKE_CURRENT_BINARY_DIR}/gemm_on_the_model.so)
  wavemma_add_gpu_module(gemm_on_the_model ${module} ${PROJECT_BINARY_DIR}/wavemma hipcc --offload-arch=gfx942 ${WAVEMMA_HIP_FLAGS})
  add_dependencies(gemm_on_the_model wavemma_cli)
  add_dependencies(gpu_tests gemm_on_the_model)
  target_compile_definitions(gpu_tests PRIVATE WAVEMMA_MODULE_FOR_THE_MODEL="${module}")
endif()
