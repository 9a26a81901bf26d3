// Linked with mimalloc, whose own operator new aborts where the standard's throws.
#include <mimalloc.h>

#include <new>

void* operator new(size_t size) {
    if (void* block = mi_malloc(size)) return block;
    throw std::bad_alloc();
}

void* operator new[](size_t size) {
    return operator new(size);
}
