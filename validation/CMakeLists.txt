add_subdirectory(device)
add_subdirectory(diagnose)
add_subdirectory(explain)
add_subdirectory(fit)

target_sources(
  wavemma
  PRIVATE c_header.cpp
          cases.cpp
          comparison.cpp
          description.cpp
          digest.cpp
          error_bound.cpp
          f64_product.cpp
          gemm_kernels.cpp
          gemm_check.cpp
          gemm_problem.cpp
          gemm_settings.cpp
          golden.cpp
          golden_folder.cpp
          heat_map.cpp
          heat_map_svg.cpp
          layout_check.cpp
          layout_judge.cpp
          manifest.cpp
          patterns.cpp
          patterns/edges.cpp
          patterns/exact.cpp
          patterns/layout.cpp
          random.cpp
          reference.cpp)
set_source_files_properties(manifest.cpp TARGET_DIRECTORY wavemma PROPERTIES COMPILE_DEFINITIONS
                                                                             WAVEMMA_VERSION="${PROJECT_VERSION}")
