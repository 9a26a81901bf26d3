/// Dirty bits for single units, so that a draw binds again only those that have been given something else. Several
/// units share each. They lie above dirty::all, whose bits stand for every unit of a kind.
#pragma once

#include "context.h"

namespace planish::gl::dirty {

template <unsigned first, unsigned count>
struct UnitBits {
    static constexpr DirtyBits any = ((DirtyBits{1} << count) - 1) << first;
    static_assert((any & all) == 0);

    static constexpr DirtyBits of(uint32_t unit) { return DirtyBits{1} << (first + unit % count); }
    /// Bit N is that of unit N.
    static constexpr uint32_t among(DirtyBits bits) { return (bits & any) >> first; }
};

using TextureUnitBits = UnitBits<24, 16>;
using UniformBindingBits = UnitBits<40, 16>;
using ImageUnitBits = UnitBits<56, 8>;

inline constexpr DirtyBits units = TextureUnitBits::any | UniformBindingBits::any | ImageUnitBits::any;

}  // namespace planish::gl::dirty
