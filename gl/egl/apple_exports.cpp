// libGLESv2.dylib: OpenGL's functions under their own names, for a program that links them. Each jumps to the one in
// libEGL.dylib with the caller's arguments untouched, so it needs no prototype.
#include <EGL/egl.h>

#include <cstdint>

namespace {

using Function = __eglMustCastToProperFunctionPointerType;

/// Stands for a function of a version that Planish lacks.
uintptr_t do_nothing() {
    return 0;
}

Function target_of(const char* name) {
    const Function found = eglGetProcAddress(name);
    return found ? found : reinterpret_cast<Function>(&do_nothing);
}

}  // namespace

#ifdef __aarch64__
#define PLANISH_JUMP_THROUGH(pointer) "adrp x16, " pointer "@PAGE\nldr x16, [x16, " pointer "@PAGEOFF]\nbr x16"
#else
#define PLANISH_JUMP_THROUGH(pointer) "jmp *" pointer "(%rip)"
#endif

#define PLANISH_EXPORT(name)                    \
    extern "C" Function planish_##name;         \
    Function planish_##name = target_of(#name); \
    asm(".text\n.p2align 2\n.globl _" #name "\n_" #name ":\n" PLANISH_JUMP_THROUGH("_planish_" #name));

#include "gl/exported_functions.inc"
