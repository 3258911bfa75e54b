add_subdirectory(calculator)
add_subdirectory(layout_forms)

target_sources(
  wavemma
  PRIVATE explorer_data.cpp
          explorer_page.cpp
          layout_difference.cpp
          layout_export.cpp
          layout_import.cpp
          layout_query.cpp
          layout_svg.cpp
          layout_table.cpp
          layout_text.cpp)
