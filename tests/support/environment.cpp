/// Linked into every test program. It keeps them, and the programs that they start, out of the user's cache.
#include <dlfcn.h>

#include <cstdlib>

namespace {

[[maybe_unused]] const int cache_is_off = setenv("PLANISH_CACHE", "off", 1);

#ifdef __SANITIZE_ADDRESS__
/// lsan.supp knows the layer's leaks by its name, which they lose if the loader unloads it.
[[maybe_unused]] void* const validation_layer = dlopen("libVkLayer_khronos_validation.so", RTLD_LAZY);
#endif

}  // namespace
