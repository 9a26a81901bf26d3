/// Attributes, varyings and fragment outputs, taken apart into scalars and vectors and placed in locations.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include "compiler/glsl/link/stage_link.h"

namespace planish::compiler::glsl {

/// One scalar or vector of an input or output. Of a geometry shader's input, it is that of the first vertex.
struct Leaf {
    const Global* global;
    const Expr* value;
    Modifiers modifiers;
    /// Four times its location, plus its component. A packed one may run on into the next location.
    std::optional<uint32_t> place;
    uint32_t index = 0;          ///< Among the leaves of its global.
    bool wanted = true;          ///< Otherwise it gets no place: an input is then zero.
    std::string_view link_name;  ///< What another stage knows its global by, unless that is a location.

    uint32_t width() const { return value->type->columns; }
    uint32_t stream() const { return global->qualifiers.get(LayoutId::stream, 0); }
};

using Leaves = std::vector<Leaf>;

/// Whether it is an attribute, a varying or a fragment output, and no built-in of the GPU's.
bool is_port(const Global& global, Interface interface);

uint32_t count_leaves(const Type* type);

/// Appends a global's leaves, with the places that its layout gives.
void append_leaves(StageLink& link, const Global& global, Leaves& leaves);

/// The same for an output, with the values that OpenGL passes on.
void append_output(StageLink& link, const Global& output, const GlslDesc& desc, Leaves& leaves);

/// The locations of one side of a stage.
class Locations {
public:
    Locations(const StageLink& link, const char* noun, uint32_t count) : link_(link), noun_(noun), count_(count) {}

    /// Notes the places that leaves have. With `aliasing`, two may have the same.
    void reserve(std::span<const Leaf> leaves, bool aliasing = false);
    /// Keeps other leaves out of each location that these are in, wholly or in part.
    void occupy(std::span<const Leaf> leaves);
    /// Gives the leaves consecutive locations from `first`, if those are free.
    bool take(std::span<Leaf> leaves, uint32_t first);
    /// Gives them the first free run, if there is one.
    bool take_any(std::span<Leaf> leaves);
    uint32_t free_count() const;
    /// Places those without a place component by component, keeping apart only what is interpolated differently.
    void pack(std::span<Leaf> leaves);
    [[noreturn]] void refuse_full(const Global& global) const;

private:
    const StageLink& link_;
    const char* noun_;
    uint32_t count_;
    std::array<uint8_t, most::varyings> taken_{};  ///< A bit for each component.
    std::array<const Leaf*, most::varyings> first_leaves_{};
};

/// Declares a port for each location, and copies the leaves to or from them. Each global's leaves are together.
void connect_leaves(StageLink& link, std::span<const Leaf> leaves, bool output);

/// Calls `visit(location, component, first, count)` for each run of a leaf's components that lies in one location.
template <typename Visit>
void for_each_run(const Leaf& leaf, const Visit& visit) {
    for (uint32_t done = 0; leaf.place && done < leaf.width();) {
        const uint32_t place = *leaf.place + done, count = std::min(leaf.width() - done, 4 - place % 4);
        visit(place / 4, place % 4, done, count);
        done += count;
    }
}

/// Calls `visit` with the leaves of each global.
template <typename T, typename Visit>
void for_each_global(std::span<T> leaves, const Visit& visit) {
    for (size_t first = 0, end = 0; first < leaves.size(); first = end) {
        while (end < leaves.size() && leaves[end].global == leaves[first].global) ++end;
        visit(leaves.subspan(first, end - first));
    }
}

}  // namespace planish::compiler::glsl
