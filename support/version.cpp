#include "wavemma/support/version.h"

namespace wavemma {

std::string_view version() { return WAVEMMA_VERSION; }

}  // namespace wavemma
