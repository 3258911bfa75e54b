target_sources(
  wavemma
  PRIVATE capture.cpp
          cross_check.cpp
          element_wave.cpp
          gemm_check.cpp
          gpu.cpp
          hip_runtime.cpp
          probe.cpp
          probe_folder.cpp
          probe_set.cpp
          survey.cpp)
target_link_libraries(wavemma PRIVATE ${CMAKE_DL_LIBS})
