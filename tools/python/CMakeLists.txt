# The package is put together in python/wavemma of the build tree, where the tests import it. The component `python`
# installs its compiled files into a wheel.
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind QUIET CONFIG)
endif()
if(NOT nanobind_FOUND)
  set(severity STATUS)
  if(SKBUILD)
    set(severity FATAL_ERROR)
  endif()
  message(${severity} "The Python package is left out: it needs Python's headers (python3-dev) and nanobind")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/wavemma)
nanobind_add_module(wavemma_python NB_SUPPRESS_WARNINGS arrays.cpp gemm.cpp instructions.cpp judging.cpp launch.cpp
                    module.cpp probing.cpp quantize.cpp request.cpp)
wavemma_configure(wavemma_python)
set_target_properties(wavemma_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(wavemma_python PRIVATE wavemma fmt::fmt)
# Other extensions in the process may hold their own Eigen, Highway or JSON library.
target_link_options(wavemma_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
add_dependencies(wavemma_python wavemma_cli)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py *.pyi py.typed)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${PROJECT_BINARY_DIR}/python/${source} SYMBOLIC)
endforeach()
# pytest then finds the plug-in through PYTHONPATH. Under the package's own name, pip would take it to be installed.
set(metadata ${PROJECT_BINARY_DIR}/python/pytest_wavemma.dist-info)
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: pytest-wavemma\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt "[pytest11]\nwavemma = pytest_wavemma\n")
file(CREATE_LINK ${PROJECT_BINARY_DIR}/wavemma ${package}/wavemma SYMBOLIC)
set(compiled wavemma_python wavemma_cli)

if(TARGET wavemma_jit)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/libwavemma_jit.so ${package}/libwavemma_jit.so SYMBOLIC)
  add_dependencies(wavemma_python wavemma_jit)
  list(APPEND compiled wavemma_jit)
endif()

install(TARGETS ${compiled} DESTINATION wavemma COMPONENT python EXCLUDE_FROM_ALL)
get_property(gpu_modules GLOBAL PROPERTY WAVEMMA_GPU_MODULES)
install(FILES ${gpu_modules} DESTINATION wavemma COMPONENT python EXCLUDE_FROM_ALL)
if(SKBUILD)
  add_dependencies(wavemma_python wavemma_gpu_modules)
endif()
