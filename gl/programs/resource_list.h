/// The active resources of a linked program, by interface, index and name.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "planish/glsl.h"

namespace planish::gl {

constexpr bool is_block(ProgramInterface interface) {
    return interface == ProgramInterface::uniform_block || interface == ProgramInterface::storage_block;
}

/// A block's arrays of structs are listed member by member, which can make many thousands that few programs ask for.
/// Leaving them out changes the indices of uniforms, and of nothing else.
enum class BlockMembers : bool { left_out, listed };

/// What it takes to count and name the resources of an interface.
constexpr BlockMembers members_to_name(ProgramInterface interface) {
    const bool has_members = interface == ProgramInterface::uniform || interface == ProgramInterface::buffer_variable;
    return has_members ? BlockMembers::listed : BlockMembers::left_out;
}

class ResourceList {
public:
    /// A resource, and which element of it a name picks.
    struct Element {
        uint32_t index = 0;
        uint32_t element = 0;
    };

    ResourceList() = default;
    ResourceList(std::vector<GlslVariable> variables, BlockMembers members);
    ResourceList(const ResourceList&) = delete;

    /// They stay where they are. Only the binding of a block may be changed.
    std::span<ProgramResource> of(ProgramInterface interface) { return lists_[static_cast<size_t>(interface)].all; }
    std::span<const ProgramResource> of(ProgramInterface interface) const {
        return lists_[static_cast<size_t>(interface)].all;
    }

    /// As glGetProgramResourceIndex: a last `[0]` may be left out.
    std::optional<uint32_t> find(ProgramInterface interface, std::string_view name) const;
    /// As glGetProgramResourceLocation: the last subscript may also be that of any other element.
    std::optional<Element> find_element(ProgramInterface interface, std::string_view name) const;

    /// With its terminator, or zero if there are none.
    size_t longest_name(ProgramInterface interface) const;

private:
    struct List {
        std::vector<ProgramResource> all;
        std::unordered_map<std::string_view, uint32_t> by_name;
    };

    std::array<List, static_cast<size_t>(ProgramInterface::feedback_buffer) + 1> lists_;
};

}  // namespace planish::gl
