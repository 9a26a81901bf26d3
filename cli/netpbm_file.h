/// Binary PPM and PAM, which a program can write without a library: a line of text, and then its pixels.
#pragma once

#include <cstdio>

#include "png_file.h"

namespace planish::cli {

/// Takes RGB and RGBA of 8 bits. The error's message is only the cause.
Result<Picture> decode_netpbm(std::FILE* file);

}  // namespace planish::cli
