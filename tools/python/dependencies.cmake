# Read first in a build by pip, so that one message names everything that is missing.
set(missing "")
foreach(entry CLI11:libcli11-dev Eigen3:libeigen3-dev fmt:libfmt-dev hwy:libhwy-dev nlohmann_json:nlohmann-json3-dev
              ZLIB:zlib1g-dev)
  string(REPLACE ":" ";" entry ${entry})
  list(POP_FRONT entry library debian_package)
  find_package(${library} QUIET)
  if(NOT ${library}_FOUND)
    string(APPEND missing " ${debian_package}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "wavemma is compiled from source, and C++ libraries are missing. On Debian or Ubuntu:\n"
                      "  sudo apt-get install${missing}\n"
                      "Elsewhere install their like, and set CMAKE_PREFIX_PATH if CMake does not find them.")
endif()
