#include "wavemma/support/memory_limit.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

namespace wavemma {
namespace {

std::int64_t installed_memory() {
  const std::int64_t pages = sysconf(_SC_PHYS_PAGES);
  std::int64_t bytes = pages > 0 ? pages * sysconf(_SC_PAGESIZE) : std::numeric_limits<std::int64_t>::max();
  // A container sees its own control group there, in version 2 or 1. Without a limit the first holds "max".
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::int64_t limit = 0; std::ifstream(path) >> limit && limit > 0) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

std::int64_t memory_limit() {
  static const std::int64_t kInstalled = installed_memory();
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) != 0) return kInstalled;
  return static_cast<std::int64_t>(std::min<std::uint64_t>(kInstalled, address_space.rlim_cur));
}

}  // namespace wavemma
