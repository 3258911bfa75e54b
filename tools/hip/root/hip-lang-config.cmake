# What CMake's HIP language asks of a ROCm. The compiler adds the headers; another language's may do the linking.
if(NOT TARGET hip-lang::device)
  get_filename_component(_hip_root ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
  add_library(hip-lang::device SHARED IMPORTED GLOBAL)
  set_target_properties(hip-lang::device PROPERTIES IMPORTED_LOCATION ${_hip_root}/lib/libamdhip64.so.7)
endif()
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
