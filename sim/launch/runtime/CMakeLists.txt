target_sources(
  wavemma
  PRIVATE atomics.cpp
          buffer_resource.cpp
          builtins.cpp
          control_builtins.cpp
          finding_log.cpp
          global_memory.cpp
          id_builtins.cpp
          jit_loader.cpp
          kernarg.cpp
          matrix_unit.cpp
          memory.cpp
          memory_builtins.cpp
          program.cpp
          workgroup.cpp)
target_link_libraries(wavemma PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(
  jit_loader.cpp TARGET_DIRECTORY wavemma
  PROPERTIES COMPILE_DEFINITIONS WAVEMMA_BUILT_JIT_MODULE="${PROJECT_BINARY_DIR}/libwavemma_jit${CMAKE_SHARED_MODULE_SUFFIX}")
