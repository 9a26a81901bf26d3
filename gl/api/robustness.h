/// Faults that the device finds.
#pragma once

#include "planish/result.h"

namespace planish::gl {

/// For DeviceDesc::on_error. It tells standard error, and gives GL_OUT_OF_MEMORY to a call that ran out.
void report_device_error(const Error& error);

}  // namespace planish::gl
