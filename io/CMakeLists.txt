add_subdirectory(layout_forms)

add_subdirectory(calculator)

target_sources(wavemma PRIVATE front.cpp kernel_file.cpp launch_report.cpp tensor_conversion.cpp wave_tensors.cpp)
target_sources(wavemma PRIVATE input_file.cpp npy.cpp output_file.cpp register_dump.cpp safetensors.cpp tensor.cpp)
target_sources(wavemma PRIVATE tensor_file.cpp text_matrix.cpp text_nested_list.cpp text_numbers.cpp text_table.cpp)
target_sources(wavemma PRIVATE explorer_data.cpp explorer_page.cpp)
target_sources(wavemma PRIVATE layout_difference.cpp layout_query.cpp layout_svg.cpp layout_text.cpp wrap_words.cpp)
target_sources(wavemma PRIVATE layout_export.cpp layout_import.cpp)
target_sources(wavemma PRIVATE case_file.cpp catalog_json.cpp json.cpp layout_table.cpp line_reader.cpp)
target_sources(wavemma PRIVATE arithmetic_file.cpp json_limits.cpp memory_limit.cpp operand_formats.cpp spool.cpp)
