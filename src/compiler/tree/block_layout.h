/// The std140 and std430 layouts, from section 7.6.2.2 of OpenGL 4.6, and that of GL_EXT_scalar_block_layout.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "compiler/tree/type.h"

namespace planish::compiler {

/// Makes copies of types whose Packing::registers offsets, strides and sizes are those of a layout. A copy is `same` as
/// its original.
class BlockLayout {
public:
    enum class Rules : uint8_t { std140, std430, scalar };

    struct Member {
        /// Each row of one of the tree's matrices is a vector in memory, which GLSL calls column-major.
        bool by_rows = true;
        std::optional<uint32_t> offset;
        uint32_t alignment = 0;  ///< At least this.
        bool any_order = false;  ///< As in Vulkan, its offset may be below that of the member before it.
    };

    BlockLayout(Arena& arena, Rules rules) : arena_(arena), rules_(rules) {}

    /// `members` is empty, or has one for each field. An array of length zero takes the room of one element.
    const Type* lay_out(const Type* structure, std::span<const Member> members = {});

private:
    struct Placed {
        const Type* type;
        uint32_t alignment;

        uint64_t padded_size() const;
    };

    Placed place(const Type* type, bool by_rows);
    Placed place_fields(const Type* structure, std::span<const Member> members, bool by_rows);
    uint32_t aggregate_alignment(uint32_t alignment) const { return rules_ == Rules::std140 ? 16 : alignment; }
    uint32_t vector_alignment(uint32_t components) const;

    Arena& arena_;
    Rules rules_;
    std::map<std::pair<const Type*, bool>, Placed> placed_;
};

}  // namespace planish::compiler
