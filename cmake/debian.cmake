# `cpack` in the build folder makes a Debian package of what is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The wavemma authors")
set(CPACK_PACKAGE_DESCRIPTION
    "wavemma says where each element of an MFMA or WMMA instruction lives, and which
bits come out, without a GPU. This package has the program, the C++ library and
its headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What the static library is linked with. dpkg-shlibdeps adds what the program and the module load.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, libhwy-dev, zlib1g-dev")
if(TARGET wavemma_jit)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-22, lld-22, rocm-device-libs")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, libeigen3-dev, libgmock-dev")
include(CPack)
