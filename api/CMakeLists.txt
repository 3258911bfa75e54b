# These are included without a folder, as <wavemma/wavemma.h>.
foreach(header eigen.h gtest.h views.h wavemma.h wavemma_c.h)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${PROJECT_BINARY_DIR}/include/wavemma/${header} SYMBOLIC)
endforeach()
target_sources(wavemma PRIVATE wavemma_c.cpp)

# The C interface alone, for languages that load a library at run time. An instrumented one could not be loaded.
if(WAVEMMA_INSTALL AND NOT WAVEMMA_SANITIZER)
  add_library(wavemma_c SHARED wavemma_c.cpp)
  add_library(wavemma::c ALIAS wavemma_c)
  wavemma_configure(wavemma_c)
  set_target_properties(wavemma_c PROPERTIES EXPORT_NAME c SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(wavemma_c INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  target_link_libraries(wavemma_c PRIVATE wavemma fmt::fmt)
  target_link_options(wavemma_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/wavemma_c.map)
endif()
