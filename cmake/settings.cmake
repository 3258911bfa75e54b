# Compiler settings for every target of the project, its dependencies, and the include tree.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
set(wavemma_module_folder ${CMAKE_INSTALL_LIBDIR}/wavemma)

# Finds a package, unless an enclosing project has made its target.
macro(wavemma_find target package)
  if(NOT TARGET ${target})
    find_package(${package} QUIET ${ARGN})
  endif()
  if(NOT TARGET ${target})
    execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/install-packages --missing OUTPUT_VARIABLE missing
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(advice "If it is installed, add its folder to CMAKE_PREFIX_PATH.")
    if(missing)
      set(advice "On Debian or Ubuntu: sudo apt install ${missing}")
    endif()
    # CMake does not wrap a line that starts with a space.
    message(FATAL_ERROR " wavemma needs ${package}. ${advice}")
  endif()
endmacro()

function(wavemma_configure target)
  set_property(GLOBAL APPEND PROPERTY WAVEMMA_TARGETS ${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  # A contracted multiply-add would change the bits of the vector kernels.
  target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
  if(WAVEMMA_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC bug 105329: false alarms in std::string's concatenation.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  elseif(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    # libstdc++ 12's stable_sort calls a function that it has itself deprecated.
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
  endif()
endfunction()

# Adds the sources in the current folder and below, but for those whose relative path matches EXCEPT.
function(wavemma_add_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" EXCEPT "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCEPT})
  endif()
  target_sources(${target} PRIVATE ${sources})
endfunction()

# Headers sit beside their sources. A link in the build tree gives them their installed name, <wavemma/FOLDER/...>.
function(wavemma_add_library_folder folder)
  set(include_root ${PROJECT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${include_root}/wavemma)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${include_root}/wavemma/${folder} SYMBOLIC)
  target_include_directories(wavemma PUBLIC $<BUILD_INTERFACE:${include_root}>)
  add_subdirectory(${folder})
endfunction()
