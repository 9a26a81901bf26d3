/// Khronos's types, enumerants and prototypes. The prototypes are only compared with our functions, never called.
#pragma once

#define GL_GLEXT_PROTOTYPES 1
#include <GL/gl.h>
#include <GL/glext.h>
// OpenGL ES's own names come second, as its headers define only what the desktop's have not.
#include <GLES3/gl32.h>
// This one needs the one before it.
#include <GLES2/gl2ext.h>
