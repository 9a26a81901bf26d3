#include "legacy/attribute_stacks.h"

#include <utility>

#include "api/entry_point.h"
#include "api/rows.h"

namespace planish::gl {
namespace {

/// OpenGL asks for 16. Programs that were written on a more generous driver need more.
constexpr size_t max_attribute_depth = 32;

Command save_capabilities(Context& gl, GLbitfield groups) {
    std::vector<std::pair<const Capability*, bool>> saved;
    for (const Capability& row : Table<Capability>::all()) {
        if ((row.groups & groups) != 0 && gl.is(row.apis)) saved.emplace_back(&row, row.get(gl));
    }
    return [saved = std::move(saved)](Context& gl) {
        for (const auto& [row, enabled] : saved) row->set(gl, enabled);
    };
}

template <bool client>
AttributeStacks::Stack& attribute_stack(Context& gl) {
    return client ? gl.attribute_stacks.client : gl.attribute_stacks.server;
}

template <bool client>
void push_attributes(Context& gl, GLbitfield groups) {
    AttributeStacks::Stack& stack = attribute_stack<client>(gl);
    require(stack.size() < max_attribute_depth, GL_STACK_OVERFLOW, "the stack holds only {} pushes",
            max_attribute_depth);
    stack.push_back(save_attributes(gl, groups, client));
}

template <bool client>
void pop_attributes(Context& gl) {
    AttributeStacks::Stack& stack = attribute_stack<client>(gl);
    require(!stack.empty(), GL_STACK_UNDERFLOW, "nothing has been pushed");
    const std::vector<Command> restores = std::move(stack.back());
    stack.pop_back();
    restore_attributes(gl, restores);
}

const Table<EntryPoint> attribute_stack_calls = {
    GL_ENTRY(glPushAttrib, push_attributes<false>, kind::legacy | kind::listed),
    GL_ENTRY(glPopAttrib, pop_attributes<false>, kind::legacy | kind::listed),
    GL_ENTRY(glPushClientAttrib, push_attributes<true>, kind::legacy),
    GL_ENTRY(glPopClientAttrib, pop_attributes<true>, kind::legacy),
};

const Table<StateQuery> attribute_stack_queries = {
    GL_STATE(GL_ATTRIB_STACK_DEPTH, compatibility, gl.attribute_stacks.server.size()),
    GL_STATE(GL_CLIENT_ATTRIB_STACK_DEPTH, compatibility, gl.attribute_stacks.client.size()),
    GL_STATE(GL_MAX_ATTRIB_STACK_DEPTH, compatibility, max_attribute_depth),
    GL_STATE(GL_MAX_CLIENT_ATTRIB_STACK_DEPTH, compatibility, max_attribute_depth),
};

}  // namespace

std::vector<Command> save_attributes(Context& gl, GLbitfield groups, bool client) {
    std::vector<Command> restores;
    if (!client) restores.push_back(save_capabilities(gl, groups));
    for (const AttributeGroup& row : Table<AttributeGroup>::all()) {
        if (row.client == client && (row.groups & groups) != 0) restores.push_back(row.save(gl));
    }
    return restores;
}

void restore_attributes(Context& gl, const std::vector<Command>& restores) {
    gl.dirty = dirty::all;
    for (const Command& restore : restores) restore(gl);
}

}  // namespace planish::gl
