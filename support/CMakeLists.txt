wavemma_add_sources(wavemma)
set_property(SOURCE version.cpp TARGET_DIRECTORY wavemma PROPERTY COMPILE_DEFINITIONS WAVEMMA_VERSION="${PROJECT_VERSION}")

target_link_libraries(wavemma PRIVATE ${CMAKE_DL_LIBS})

cmake_path(APPEND CMAKE_INSTALL_PREFIX ${wavemma_module_folder} OUTPUT_VARIABLE installed)
cmake_path(RELATIVE_PATH installed BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE from_program)
set(built ${PROJECT_BINARY_DIR})
if(SKBUILD)
  # pip builds and installs in temporary folders, which anyone could make again. A wheel has the module beside its code.
  set(installed /usr/local/${wavemma_module_folder})
  set(built ${installed})
endif()
set_property(
  SOURCE modules.cpp TARGET_DIRECTORY wavemma
  PROPERTY COMPILE_DEFINITIONS WAVEMMA_BUILT_MODULES="${built}" WAVEMMA_MODULE_SUFFIX="${CMAKE_SHARED_MODULE_SUFFIX}"
           WAVEMMA_INSTALLED_MODULES="${installed}" WAVEMMA_MODULES_FROM_PROGRAM="${from_program}")
