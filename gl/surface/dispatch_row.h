/// libglvnd does not know the functions of most extensions. It asks a vendor for a stub that passes each call to the
/// vendor that owns its object, and tells the stub the function's index in every vendor's table.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace planish::gl {

struct DispatchRow {
    std::string_view name;
    void* stub;
    int* index;
};

inline void* find_stub(std::span<const DispatchRow> rows, std::string_view name) {
    const auto found = std::ranges::find(rows, name, &DispatchRow::name);
    return found == rows.end() ? nullptr : found->stub;
}

inline void set_dispatch_index(std::span<const DispatchRow> rows, std::string_view name, int index) {
    const auto found = std::ranges::find(rows, name, &DispatchRow::name);
    if (found != rows.end()) *found->index = index;
}

}  // namespace planish::gl

/// `Dispatch<function>` has the stub as `call`, and its `index`.
#define PLANISH_DISPATCH_ROW(name) \
    {#name, reinterpret_cast<void*>(&Dispatch<&::name>::call), &Dispatch<&::name>::index},
