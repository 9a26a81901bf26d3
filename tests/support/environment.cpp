/// Linked into every test program. It keeps them, and the programs that they start, out of the user's cache.
#include <cstdlib>

namespace {

[[maybe_unused]] const int cache_is_off = setenv("PLANISH_CACHE", "off", 1);

}  // namespace
