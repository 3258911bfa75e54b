find_package(CLI11 REQUIRED)

add_executable(
  wavemma_cli
  argparse.cpp
  arguments.cpp
  command.cpp
  commands.cpp
  commands/calculator.cpp
  commands/compare.cpp
  commands/completion.cpp
  commands/device.cpp
  commands/device_run.cpp
  commands/diagnose.cpp
  commands/explain.cpp
  commands/explain_input.cpp
  commands/explore.cpp
  commands/fit.cpp
  commands/gemm.cpp
  commands/golden.cpp
  commands/info.cpp
  commands/launch.cpp
  commands/launch_arguments.cpp
  commands/layout.cpp
  commands/layout_views.cpp
  commands/list.cpp
  commands/quantize.cpp
  commands/run.cpp
  commands/run_output.cpp
  commands/run_registers.cpp
  commands/verify.cpp
  file_guard.cpp
  gemm_options.cpp
  help.cpp
  judgement.cpp
  judgement_report.cpp
  main.cpp
  operand_input.cpp
  options.cpp
  output.cpp
  parse.cpp
  progress.cpp
  tensor_output.cpp
  terminal.cpp)
wavemma_embed_in(wavemma_cli completion_scripts ${CMAKE_CURRENT_SOURCE_DIR}/completion wavemma.bash wavemma.fish
                 wavemma.zsh)
wavemma_configure(wavemma_cli)
set_target_properties(wavemma_cli PROPERTIES OUTPUT_NAME wavemma RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(wavemma_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(wavemma_cli PRIVATE wavemma CLI11::CLI11 fmt::fmt)
# It runs once, on a few words, and optimising CLI11 takes long.
set_source_files_properties(parse.cpp PROPERTIES COMPILE_OPTIONS -O0)
