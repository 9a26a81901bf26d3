#pragma once

#include "backend/backend.h"

namespace planish::backend {

/// Moves what was created into its place, or passes on the error.
template <typename T>
Result<> keep(std::unique_ptr<T>& place, Created<T> created) {
    if (!created) return created.error();
    place = std::move(*created);
    return {};
}

}  // namespace planish::backend
