#include "programs/uniform_store.h"

#include <algorithm>
#include <cstring>

namespace planish::gl {
namespace {

const Uniform* find_member(const Uniform* structure, std::string_view name) {
    if (!structure) return nullptr;
    const auto found = std::ranges::find(structure->members, name, &Uniform::name);
    return found == structure->members.end() ? nullptr : &*found;
}

uint32_t elements_of(const GlslVariable& variable) {
    uint32_t count = 1;
    for (const uint32_t extent : variable.extents) count *= extent;
    return count;
}

uint32_t locations_of(const GlslVariable& variable) {
    uint32_t each = variable.members.empty() ? 1 : 0;
    for (const GlslVariable& member : variable.members) each += locations_of(member);
    return each * elements_of(variable);
}

}  // namespace

const Resource* loose_uniforms_of(const Reflection& shader) {
    const auto found = std::ranges::find(shader.resources, loose_uniforms_buffer, &Resource::name);
    return found == shader.resources.end() ? nullptr : &*found;
}

UniformStore::UniformStore(const GlslProgram& program, const ResourceList& resources) {
    for (const GlslVariable& variable : program.reflection.variables) {
        if (variable.interface == ProgramInterface::uniform && variable.location >= 0) variables_.push_back(variable);
    }
    std::ranges::sort(variables_, {}, &GlslVariable::name);
    lay_out(resources);
    for (const ShaderCode& shader : program.shaders) {
        const Resource* buffer = loose_uniforms_of(shader.reflection);
        if (buffer && !buffer->defaults.empty()) read_initial_values(shader.reflection.stage, *buffer);
    }
}

void UniformStore::lay_out(const ResourceList& resources) {
    const std::span<const ProgramResource> listed = resources.of(ProgramInterface::uniform);
    size_t words = 0, locations = 0;
    for (const ProgramResource& resource : listed) {
        if (resource.location < 0) continue;
        words += size_t{uniform_type(resource.type).components()} * resource.array_size;
        locations = std::max(locations, static_cast<size_t>(resource.location) + resource.array_size);
    }
    words_.resize(words);
    by_location_.resize(locations);
    all.reserve(listed.size());
    uint32_t* next = words_.data();
    for (const ProgramResource& resource : listed) {
        if (resource.location < 0) continue;
        all.push_back({.type = uniform_type(resource.type),
                       .index = static_cast<uint32_t>(all.size()),
                       .location = static_cast<uint32_t>(resource.location),
                       .elements = static_cast<uint32_t>(resource.array_size),
                       .is_array = resource.name.ends_with(']'),
                       .stages = resource.stages,
                       .words = next,
                       .name = &resource.name});
        StoredUniform& uniform = all.back();
        next += size_t{uniform.type.components()} * uniform.elements;
        std::fill_n(by_location_.begin() + uniform.location, uniform.elements, &uniform);
    }
    for (const GlslVariable& variable : variables_) {
        if (variable.binding < 0 || variable.stages == 0) continue;
        // The elements of all dimensions take consecutive units.
        uint32_t* units = at(variable.location)->words;
        for (uint32_t i = 0; i < elements_of(variable); ++i) {
            units[i] = variable.binding + i;
            at(variable.location + static_cast<GLint>(i))->changed = ++clock;
        }
    }
}

bool UniformStore::is_reserved(GLint location) const {
    return std::ranges::any_of(variables_, [&](const GlslVariable& variable) {
        return location >= variable.location &&
               static_cast<uint32_t>(location - variable.location) < locations_of(variable);
    });
}

void UniformStore::read_initial_values(Stage stage, const Resource& buffer) const {
    for (const Uniform& loose : buffer.uniforms) {
        const std::span<const std::byte> bytes = std::span(buffer.defaults).subspan(loose.offset, loose.size);
        if (std::ranges::all_of(bytes, [](std::byte each) { return each == std::byte{}; })) continue;
        for_each_part(stage, loose, [&](StoredUniform& uniform, const Placement& place) {
            const UniformType& type = uniform.type;
            uint32_t* to = uniform.words;
            for (uint32_t element = 0; element < place.elements; ++element) {
                const std::byte* from = &bytes[place.offset + element * place.layout.stride];
                for (size_t column = 0; column < type.columns; ++column, to += type.rows)
                    std::memcpy(to, from + column * column_stride(place.layout), type.rows * sizeof *to);
            }
        });
    }
}

void UniformStore::for_each_part(Stage stage, const Uniform& loose, const Visitor& visit) const {
    const auto found = std::ranges::lower_bound(variables_, loose.name, {}, &GlslVariable::name);
    if (found == variables_.end() || found->name != loose.name || !(found->stages & stage_bit(stage))) return;
    GLint location = found->location;
    visit_parts(*found, &loose, 0, location, visit);
}

/// Locations run on through every element and member. A Uniform counts all dimensions as one, has no samplers, and
/// may be shorter in a stage that gives an array its length by use. `layout` is null for what the stage lacks.
void UniformStore::visit_parts(const GlslVariable& variable, const Uniform* layout, uint32_t offset, GLint& location,
                               const Visitor& visit) const {
    const uint32_t count = elements_of(variable);
    const uint32_t held = layout ? std::max(layout->elements, 1U) : 0;
    const uint32_t step = variable.members.empty() && !variable.extents.empty() ? variable.extents.back() : 1;
    for (uint32_t element = 0; element < count; element += step) {
        const Uniform* own = element < held ? layout : nullptr;
        const uint32_t start = own ? offset + element * own->stride : 0;
        for (const GlslVariable& member : variable.members) {
            const Uniform* inner = find_member(own, member.name);
            visit_parts(member, inner, inner ? start + inner->offset : 0, location, visit);
        }
        if (!variable.members.empty()) continue;
        StoredUniform& uniform = *at(location);
        if (own && uniform.type.opaque == Opaque::no) visit(uniform, {*own, start, std::min(step, held - element)});
        location += static_cast<GLint>(step);
    }
}

}  // namespace planish::gl
