# The HIP runtime over the model, in a folder `hip` that is laid out as ROCm is. See docs/hip.md.
#
# api/       HIP's entry points, by subject
# runtime/   the state behind them
# driver/    what `wavemma hipcc` and `wavemma exec` do; it is part of the program
# root/      the folder's scripts and CMake packages
set(root ${PROJECT_BINARY_DIR}/hip)
set(headers ${PROJECT_SOURCE_DIR}/sim/launch/compat)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)

add_library(wavemma_hip SHARED)
wavemma_add_sources(wavemma_hip EXCEPT ^driver/)
wavemma_configure(wavemma_hip)
target_include_directories(wavemma_hip PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(wavemma_hip SYSTEM PRIVATE ${headers})
# The time goes in the model.
target_compile_options(wavemma_hip PRIVATE -O0)
target_link_libraries(wavemma_hip PRIVATE wavemma fmt::fmt ${CMAKE_DL_LIBS})
# runtime/verdict.cpp needs the last two.
target_link_options(wavemma_hip PRIVATE LINKER:--no-undefined,--exclude-libs,ALL,-Bsymbolic,-z,nodelete,--wrap=__cxa_atexit)

# -fgpu-default-stream=per-thread calls these with a suffix. No stream has to wait for another, so they are the same.
set(per_thread
    hipEventRecord hipGraphLaunch hipLaunchCooperativeKernel hipLaunchHostFunc hipLaunchKernel hipMemcpy hipMemcpy2D
    hipMemcpy2DAsync hipMemcpy3D hipMemcpy3DAsync hipMemcpyAsync hipMemcpyFromSymbol hipMemcpyFromSymbolAsync
    hipMemcpyToSymbol hipMemcpyToSymbolAsync hipMemset hipMemset2D hipMemset2DAsync hipMemset3D hipMemset3DAsync
    hipMemsetAsync hipStreamAddCallback hipStreamBeginCapture hipStreamEndCapture hipStreamGetCaptureInfo
    hipStreamGetFlags hipStreamGetPriority hipStreamIsCapturing hipStreamQuery hipStreamSynchronize hipStreamWaitEvent)
foreach(name ${per_thread})
  target_link_options(wavemma_hip PRIVATE LINKER:--defsym=${name}_spt=${name})
endforeach()
# ROCm 6 declares this one as C++.
set(mangled _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j)
target_link_options(wavemma_hip PRIVATE LINKER:--defsym=${mangled}=hipExtModuleLaunchKernel)

# ROCm 6's soname is an empty library that loads the other.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(wavemma_hip6 SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(wavemma_hip6 PRIVATE wavemma_hip)
target_link_options(wavemma_hip6 PRIVATE LINKER:--no-as-needed)

set_target_properties(wavemma_hip PROPERTIES SUFFIX .so.7 CXX_VISIBILITY_PRESET hidden)
set_target_properties(wavemma_hip6 PROPERTIES SUFFIX .so.6 BUILD_WITH_INSTALL_RPATH ON)
foreach(library wavemma_hip wavemma_hip6)
  # libwavemma_jit is two folders up.
  set_target_properties(
    ${library} PROPERTIES OUTPUT_NAME amdhip64 LIBRARY_OUTPUT_DIRECTORY ${root}/lib LINK_DEPENDS ${versions}
                          INSTALL_RPATH "$ORIGIN;$ORIGIN/../.." INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_options(${library} PRIVATE LINKER:--version-script=${versions})
endforeach()
add_dependencies(wavemma_cli wavemma_hip6)

# CMake's HIP language refuses a compiler by the name of hipcc, so the script has a second.
cmake_path(APPEND CMAKE_INSTALL_PREFIX ${wavemma_module_folder} OUTPUT_VARIABLE modules)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_BINDIR BASE_DIRECTORY ${modules} OUTPUT_VARIABLE programs_from_modules)
configure_file(root/hipcc.in ${root}/bin/hipcc @ONLY)
configure_file(root/hipcc.in ${root}/bin/amdclang++ @ONLY)
configure_file(root/hip-config.cmake ${root}/lib/cmake/hip/hip-config.cmake COPYONLY)
configure_file(root/hip-lang-config.cmake ${root}/lib/cmake/hip-lang/hip-lang-config.cmake COPYONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${root}/lib/cmake/hip/hip-config-version.cmake VERSION 7.1.0
                                 COMPATIBILITY AnyNewerVersion)
file(CREATE_LINK ${headers} ${root}/include SYMBOLIC)
file(CREATE_LINK libamdhip64.so.7 ${root}/lib/libamdhip64.so SYMBOLIC)

# The arguments after the folder go to each `install`.
function(wavemma_install_hip folder)
  install(TARGETS wavemma_hip wavemma_hip6 DESTINATION ${folder}/lib ${ARGN})
  install(PROGRAMS ${root}/bin/hipcc ${root}/bin/amdclang++ DESTINATION ${folder}/bin ${ARGN})
  install(DIRECTORY ${root}/lib/cmake DESTINATION ${folder}/lib ${ARGN})
  install(DIRECTORY ${headers}/ DESTINATION ${folder}/include ${ARGN})
endfunction()

if(WAVEMMA_INSTALL)
  wavemma_install_hip(${wavemma_module_folder}/hip)
  install(FILES ${root}/lib/libamdhip64.so DESTINATION ${wavemma_module_folder}/hip/lib)
endif()
if(WAVEMMA_BUILD_PYTHON)
  wavemma_install_hip(wavemma/hip COMPONENT python EXCLUDE_FROM_ALL)
  # A wheel has no links, and a copy would be a second runtime. This serves dlopen, but not -lamdhip64.
  install(PROGRAMS $<TARGET_FILE:wavemma_hip6> DESTINATION wavemma/hip/lib RENAME libamdhip64.so COMPONENT python
          EXCLUDE_FROM_ALL)
endif()
