#include "programs/resource_list.h"

#include <algorithm>
#include <charconv>

namespace planish::gl {
namespace {

constexpr std::string_view first_subscript = "[0]";

/// Takes `[N]` from the end. Section 7.3.1 of OpenGL 4.6 allows no sign, space or leading zero.
std::optional<uint32_t> take_last_subscript(std::string_view& name) {
    const size_t open = name.rfind('[');
    if (open == name.npos || !name.ends_with(']')) return {};
    const std::string_view digits = name.substr(open + 1, name.size() - open - 2);
    uint32_t subscript = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), subscript);
    if (error != std::errc() || end != digits.data() + digits.size()) return {};
    if (digits.size() > 1 && digits[0] == '0') return {};
    name = name.substr(0, open);
    return subscript;
}

}  // namespace

ResourceList::ResourceList(std::vector<GlslVariable> variables, BlockMembers members) {
    for (GlslVariable& variable : variables) {
        if (is_block(variable.interface) && members == BlockMembers::left_out) variable.members.clear();
    }
    for (ProgramResource& resource : program_resources({.variables = std::move(variables)}))
        lists_[static_cast<size_t>(resource.interface)].all.push_back(std::move(resource));
    for (List& list : lists_) {
        list.by_name.reserve(list.all.size());
        for (uint32_t index = 0; index < list.all.size(); ++index) {
            const std::string_view name = list.all[index].name;
            list.by_name.emplace(name, index);
            if (name.ends_with(first_subscript))
                list.by_name.emplace(name.substr(0, name.size() - first_subscript.size()), index);
        }
    }
}

std::optional<uint32_t> ResourceList::find(ProgramInterface interface, std::string_view name) const {
    const List& list = lists_[static_cast<size_t>(interface)];
    const auto found = list.by_name.find(name);
    return found == list.by_name.end() ? std::nullopt : std::optional(found->second);
}

std::optional<ResourceList::Element> ResourceList::find_element(ProgramInterface interface,
                                                                std::string_view name) const {
    if (const std::optional<uint32_t> index = find(interface, name)) return Element{*index, 0};
    const std::optional<uint32_t> element = take_last_subscript(name);
    const std::optional<uint32_t> index = element ? find(interface, name) : std::nullopt;
    if (!element || !index) return {};
    const ProgramResource& array = of(interface)[*index];
    const bool is_its_subscript = array.name.size() == name.size() + first_subscript.size();
    if (!is_its_subscript || *element >= static_cast<uint32_t>(array.array_size)) return {};
    return Element{*index, *element};
}

size_t ResourceList::longest_name(ProgramInterface interface) const {
    size_t longest = 0;
    for (const ProgramResource& resource : of(interface)) longest = std::max(longest, resource.name.size() + 1);
    return longest;
}

}  // namespace planish::gl
