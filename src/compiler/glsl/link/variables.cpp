// A program's active variables and blocks, in OpenGL's terms.
#include <algorithm>
#include <map>

#include "compiler/glsl/link/ports.h"

namespace planish::compiler::glsl {
namespace {

Precision precision_in(Modifiers modifiers) {
    if (modifiers & qualifier::highp) return Precision::high;
    if (modifiers & qualifier::mediump) return Precision::medium;
    return modifiers & qualifier::lowp ? Precision::low : Precision::none;
}

void note_qualifiers(GlslVariable& variable, Modifiers modifiers) {
    variable.precision = precision_in(modifiers);
    variable.flat = (modifiers & qualifier::flat) != 0;
}

/// OpenGL counts an array up to the last element that is read. All of a block's are active, and so are those that
/// the source gives a location or an initialiser. An array of samplers is bound as a whole.
uint32_t active_length(const StageLink& link, const Global& array, bool is_placed) {
    const bool is_whole = !link.unit.dialect.context() || is_placed || array.is_initialized_uniform() ||
                          array.type->objects || array.unindexed_uses;
    return is_whole ? array.type->length : std::max(array.indexed_length, 1U);
}

/// `offset` is -1 for what lies in no buffer.
GlslVariable describe_variable(ProgramInterface interface, std::string_view name, const Type* type, int32_t offset,
                               Arena& budget) {
    budget.charge(sizeof(GlslVariable) + name.size());
    GlslVariable variable{.interface = interface, .name = std::string(name), .offset = offset};
    const bool placed = offset >= 0;
    if (placed) variable.stride = variable.matrix_stride = 0;
    for (; type->is(Type::Kind::array); type = type->element) {
        variable.extents.push_back(type->length);
        if (placed) variable.stride = is_counter(type->element) ? 4 : static_cast<int32_t>(type->stride);
    }
    variable.type = gl_type(type);
    if (placed && type->is(Type::Kind::matrix)) {
        variable.matrix_stride = static_cast<int32_t>(type->stride);
        variable.row_major = type->column_major();
    }
    const bool holds_block = is_block(type);
    if (holds_block) {
        interface = interface == ProgramInterface::storage_block ? ProgramInterface::buffer_variable
                                                                 : ProgramInterface::uniform;
        type = type->element;
        variable.size = round_to_register(type->size(Packing::registers));
    }
    if (!is_struct(type)) return variable;
    variable.members.reserve(type->fields.size());
    for (const Field& field : type->fields) {
        const int32_t within = placed || holds_block ? static_cast<int32_t>(field.offset(Packing::registers)) : -1;
        variable.members.push_back(describe_variable(interface, field.name->text, field.type, within, budget));
        note_qualifiers(variable.members.back(), field.modifiers);
    }
    return variable;
}

/// A uniform takes one location for each element of each member.
uint64_t count_locations(const Type* type) {
    if (type->is(Type::Kind::array)) return type->length * count_locations(type->element);
    uint64_t count = type->fields.empty();
    for (const Field& field : type->fields) count += count_locations(field.type);
    return count;
}

/// Whether an input or output is an attribute or goes to a target.
bool is_end(const StageLink& link, const Global& port) {
    return link.stage == (port.interface == Interface::input ? Stage::vertex : Stage::pixel);
}

class VariableLister {
public:
    std::vector<GlslVariable> run(StageLinks links, bool separable) {
        links_ = links;
        for (StageLink* link : links) {
            for (const Global* global : link->unit.globals) {
                if (global->storage == Storage::uniform &&
                    (global->interface == Interface::uniform || global->is_block))
                    add_uniform(*link, *global);
                const bool is_outer = global->interface == Interface::input
                                          ? link == links.front()
                                          : global->interface == Interface::output && link == links.back();
                // What meets another program is active whether or not it is used.
                const bool is_kept = separable && !global->builtin && !is_end(*link, *global);
                if (is_outer && (is_kept || link->reaches(*global))) add_port(*link, *global);
            }
            variables_.insert(variables_.end(), link->feedback_variables.begin(), link->feedback_variables.end());
        }
        assign_locations(*links.back());
        return std::move(variables_);
    }

private:
    struct Known {
        size_t position = SIZE_MAX;  ///< In `variables_`, once it is active.
        int32_t location = -1, binding = -1;
        uint64_t locations = 0;
        uint32_t length = 0;
    };

    /// Whether any stage gives that uniform a location.
    bool is_placed(std::string_view name) const {
        const auto places = [&](const Global* global) {
            return global->interface == Interface::uniform && global->qualifiers.has(LayoutId::location) &&
                   global->name->text == name;
        };
        return std::ranges::any_of(links_, [&](auto* link) { return std::ranges::any_of(link->unit.globals, places); });
    }

    void add_uniform(StageLink& link, const Global& global) {
        const ProgramInterface interface = !global.is_block                        ? ProgramInterface::uniform
                                           : global.interface == Interface::buffer ? ProgramInterface::storage_block
                                                                                   : ProgramInterface::uniform_block;
        Known& known = known_[{global.name->text, interface}];
        known.binding = global.qualifiers.get(LayoutId::binding, known.binding);
        if (!global.is_block && !global.alias && !global.builtin)
            known.locations = std::max(known.locations, count_locations(global.type));
        if (known.location < 0 && global.qualifiers.has(LayoutId::location)) reserve(link, global, known);
        // A block whose layout another program may share is active even if nothing reads it.
        const bool is_fixed =
            global.is_block && global.qualifiers.get(LayoutId::packing) != static_cast<int32_t>(BlockPacking::packed);
        // One that is inactive but has a location is listed with no stages, since setting it is no error.
        if (!link.reaches(global) && !is_fixed && known.location < 0) return;
        if (known.position == SIZE_MAX) {
            known.position = variables_.size();
            const int32_t offset = global.alias ? global.qualifiers.get(LayoutId::offset) : -1;
            variables_.push_back(describe_variable(interface, global.name->text, global.type, offset, link.arena));
        }
        GlslVariable& variable = variables_[known.position];
        variable.has_instance = global.instance;
        note_qualifiers(variable, global.modifiers);
        if (!variable.extents.empty()) {
            known.length = std::max(known.length, active_length(link, global, is_placed(global.name->text)));
            variable.extents[0] = known.length;
        }
        if (link.reaches(global)) variable.stages |= bit_of(link.stage);
    }

    GlslVariable& add_port_part(StageLink& link, const Global& global, std::string_view name, const Type* type) {
        const ProgramInterface interface =
            global.interface == Interface::input ? ProgramInterface::input : ProgramInterface::output;
        GlslVariable& variable = variables_.emplace_back(describe_variable(interface, name, type, -1, link.arena));
        variable.stages = bit_of(link.stage);
        variable.index = -1;
        return variable;
    }

    /// A block is listed as its members, once however many elements it has.
    void add_port_block(StageLink& link, const Global& block) {
        const Type* members = members_of(block);
        const bool has_prefix = block.instance || block.builtin;
        int32_t location = block.qualifiers.get(LayoutId::location);
        for (size_t i = 0; i < members->fields.size(); ++i) {
            const Field& field = members->fields[i];
            if (block.builtin && !link.unit.per_vertex_reads.contains(field.name->text)) continue;
            const std::string name = has_prefix ? fmt::format("{}.{}", members->name->text, field.name->text)
                                                : std::string(field.name->text);
            GlslVariable& variable = add_port_part(link, block, name, field.type);
            if (block.builtin) continue;
            note_qualifiers(variable, field.modifiers);
            location = block.members[i].get(LayoutId::location, location);
            variable.location = location;
            variable.component = block.members[i].get(LayoutId::component, 0);
            if (location >= 0) location += static_cast<int32_t>(count_leaves(field.type));
        }
    }

    void add_port(StageLink& link, const Global& global) {
        if (global.is_block || global.name->text == "gl_in") return add_port_block(link, global);
        GlslVariable& variable = add_port_part(link, global, global.name->text, global.type);
        note_qualifiers(variable, global.modifiers);
        variable.component = global.qualifiers.get(LayoutId::component, 0);
        variable.location = global.qualifiers.get(LayoutId::location);
        if (!is_end(link, global) || global.builtin) return;
        if (global.interface == Interface::output) variable.index = link.second_sources.contains(&global);
        const auto placed = link.locations.find(&global);
        if (placed != link.locations.end())
            variable.location = variable.index == 1 ? 0 : static_cast<int32_t>(placed->second);
    }

    /// A location that the source gives is taken even by a uniform that is not active.
    void reserve(const StageLink& link, const Global& global, Known& known) {
        known.location = global.qualifiers.get(LayoutId::location);
        const uint64_t first = known.location, end = first + known.locations;
        if (end > most::uniform_locations)
            link.refuse(global.location, "there are {} locations for uniforms", most::uniform_locations);
        const auto after = reserved_.lower_bound(end);
        if (after != reserved_.begin() && std::prev(after)->second > first)
            link.refuse(global.location, "the location of '{}' is taken by another uniform", global.name->text);
        reserved_[first] = end;
    }

    void assign_locations(const StageLink& link) {
        uint64_t next = 0;
        auto ahead = reserved_.begin();
        for (GlslVariable& variable : variables_) {
            const auto found = known_.find({variable.name, variable.interface});
            if (found == known_.end()) continue;
            const Known& known = found->second;
            variable.binding = known.binding;
            variable.location = known.location;
            if (known.location >= 0 || !known.locations) continue;
            for (; ahead != reserved_.end() && ahead->first < next + known.locations; ++ahead)
                next = std::max(next, ahead->second);
            variable.location = static_cast<int32_t>(next);
            next += known.locations;
            if (next > INT32_MAX) link.refuse(0, "the uniforms have too many elements");
        }
    }

    StageLinks links_;
    std::vector<GlslVariable> variables_;
    std::map<std::pair<std::string_view, ProgramInterface>, Known> known_;
    std::map<uint64_t, uint64_t> reserved_;  ///< The end of each range by its start.
};

}  // namespace

std::vector<GlslVariable> describe_variables(StageLinks links, bool separable) {
    return VariableLister().run(links, separable);
}

}  // namespace planish::compiler::glsl
