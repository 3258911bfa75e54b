wavemma_find(CLI11::CLI11 CLI11)

# commands/   a file for each command: its options, its help, and what it does
# usage/      binding options to typed fields, with CLI11
# input/      options that commands share, and the operations and tensors that they select
# output/     printing and saving, and the longer reports
add_executable(wavemma_cli)
wavemma_add_sources(wavemma_cli)
file(GLOB driver CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/hip/driver/*.cpp)
target_sources(wavemma_cli PRIVATE ${driver})
wavemma_embed_in(wavemma_cli completion_scripts ${CMAKE_CURRENT_SOURCE_DIR}/completion wavemma.bash wavemma.fish
                 wavemma.zsh)
wavemma_configure(wavemma_cli)
set_target_properties(wavemma_cli PROPERTIES OUTPUT_NAME wavemma RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(wavemma_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(wavemma_cli PRIVATE wavemma CLI11::CLI11 fmt::fmt)
if(TARGET wavemma_c)
  add_dependencies(wavemma_cli wavemma_c) # `tools/run` then builds all that is installed.
endif()
# Optimising CLI11 takes long. Not at -O0, though: the linker would give all the library this file's std::string.
if(NOT WAVEMMA_SANITIZER)
  set_source_files_properties(usage/command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)
else()
  set_source_files_properties(usage/command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()

cmake_path(APPEND CMAKE_INSTALL_PREFIX ${wavemma_module_folder} OUTPUT_VARIABLE modules)
cmake_path(RELATIVE_PATH modules BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE from_program)
target_compile_definitions(wavemma_cli PRIVATE WAVEMMA_MODULES_FROM_PROGRAM="${from_program}"
                                               WAVEMMA_HOST_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")
