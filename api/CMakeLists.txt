# These are included without a folder, as <wavemma/wavemma.h>.
foreach(header eigen.h gtest.h views.h wavemma.h)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${PROJECT_BINARY_DIR}/include/wavemma/${header} SYMBOLIC)
endforeach()

# These were released in io/, and are now in render/. A header under each old name includes the new one.
set(forwarding_root ${PROJECT_BINARY_DIR}/forwarding)
foreach(
  header
  calculator/calculator.h
  calculator/table.h
  explorer_page.h
  layout_difference.h
  layout_export.h
  layout_query.h
  layout_svg.h
  layout_text.h)
  file(CONFIGURE OUTPUT ${forwarding_root}/wavemma/io/${header} CONTENT "#include \"wavemma/render/${header}\"\n")
endforeach()
target_include_directories(wavemma PUBLIC $<BUILD_INTERFACE:${forwarding_root}>)
