# These are included without a folder, as <wavemma/wavemma.h>.
foreach(header eigen.h gtest.h views.h wavemma.h)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${PROJECT_BINARY_DIR}/include/wavemma/${header} SYMBOLIC)
endforeach()
