/// The process's one device.
#pragma once

#include "planish/device.h"

namespace planish::gl {

/// Opens it if it is not open yet.
Result<> open_device();

/// It must be open.
const Device& the_device();

}  // namespace planish::gl
