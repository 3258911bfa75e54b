// Without this file the compiler would take one of another release from /usr/include.
#error "hip/texture_types.h is not built into wavemma; --rocm takes the headers of a ROCm installation"
