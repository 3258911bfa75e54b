# find_package(hip) for wavemma's runtime. What links hip::device must be compiled by `wavemma hipcc`.
if(NOT TARGET hip::host)
  get_filename_component(_hip_root ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
  add_library(hip::amdhip64 SHARED IMPORTED)
  set_target_properties(hip::amdhip64 PROPERTIES IMPORTED_LOCATION ${_hip_root}/lib/libamdhip64.so.7)

  add_library(hip::host INTERFACE IMPORTED)
  target_include_directories(hip::host INTERFACE ${_hip_root}/include)
  target_compile_definitions(hip::host INTERFACE __HIP_PLATFORM_AMD__=1)
  target_link_libraries(hip::host INTERFACE hip::amdhip64)

  add_library(hip::device INTERFACE IMPORTED)
  target_link_libraries(hip::device INTERFACE hip::host)
  foreach(_hip_target ${GPU_TARGETS} ${AMDGPU_TARGETS})
    target_compile_options(hip::device INTERFACE $<$<COMPILE_LANGUAGE:CXX>:--offload-arch=${_hip_target}>)
    target_link_options(hip::device INTERFACE --offload-arch=${_hip_target})
  endforeach()
endif()
