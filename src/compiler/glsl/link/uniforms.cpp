// Uniforms and blocks, which all stages share by name.
#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "base/registers.h"
#include "compiler/glsl/link/stage_link.h"
#include "compiler/tree/block_layout.h"

namespace planish::compiler::glsl {
namespace {

struct Declared {
    const StageLink* link;
    const Global* global;
};

bool is_loose(const Global& global) {
    return global.interface == Interface::uniform && global.type->has_data() && !global.alias;
}

/// In a strict program, structs must have one name and members one precision.
bool agree_closely(const Type* a, const Type* b, bool es) {
    a = innermost(a);
    b = innermost(b);
    if (is_block(a)) return agree_closely(a->element, b->element, false);
    if (!is_struct(a)) return a->majority == b->majority;
    if ((a->name ? a->name->text : "") != (b->name ? b->name->text : "")) return false;
    return std::equal(a->fields.begin(), a->fields.end(), b->fields.begin(), [&](const Field& x, const Field& y) {
        return x.offset(Packing::registers) == y.offset(Packing::registers) && agree_closely(x.type, y.type, es) &&
               !(es && ((x.modifiers ^ y.modifiers) & qualifier::precision));
    });
}

void check_agreement(const Declared& first, const Declared& second, bool strict) {
    const Global &a = *first.global, &b = *second.global;
    const Dialect& dialect = second.link->unit.dialect;
    const auto refuse = [&](std::string_view what) {
        second.link->refuse(b.location, "{} '{}' has one {} in the {} shader and another in the {} shader",
                            b.is_block ? "block" : "uniform", b.name->text, what, name_of(first.link->stage),
                            name_of(second.link->stage));
    };
    const bool both_used = first.link->reaches(a) && second.link->reaches(b);
    if (!strict && !both_used) return;
    const auto fits_in = [](const Global& open, const Global& other) {
        return open.sized_by_use && (other.sized_by_use || open.type->length <= other.type->length);
    };
    const bool any_length = a.type->length && b.type->length && (!strict || fits_in(a, b) || fits_in(b, a));
    if (!(any_length ? matches(a.type->element, b.type->element) : matches(a.type, b.type))) refuse("type");
    if ((strict || b.is_block) && !agree_closely(a.type, b.type, strict && dialect.es))
        refuse(b.is_block ? "layout" : "type");
    if (!strict) return;
    for (const LayoutId id : {LayoutId::location, LayoutId::binding, LayoutId::offset, LayoutId::format}) {
        if (a.qualifiers.has(id) && b.qualifiers.has(id) && a.qualifiers.get(id) != b.qualifiers.get(id))
            refuse("layout");
    }
    if (a.qualifiers.get(LayoutId::packing, 0) != b.qualifiers.get(LayoutId::packing, 0)) refuse("layout");
    if (!a.instance != !b.instance) refuse("kind of name");
    if (dialect.es && (dialect.version >= 300 || both_used) && ((a.modifiers ^ b.modifiers) & qualifier::precision))
        refuse("precision");
}

using InitialValues = std::unordered_map<std::string_view, const Expr*>;

void note_initial_value(const StageLink& link, const Global& global, InitialValues& all) {
    const Expr* value = global.initializer;
    const Expr* first = all.emplace(global.name->text, value).first->second;
    if (!matches(first->type, value->type) ||
        !std::equal(value->values, value->values + value->type->components, first->values))
        link.refuse(global.location, "uniform '{}' has two different initialisers", global.name->text);
}

/// With `all`, those that the stage never reads are there too, so that they can be set.
BufferLayout lay_out_loose(StageLink& link, const InitialValues& initial_values, bool all,
                           BlockLayout::Rules rules = BlockLayout::Rules::std140) {
    std::vector<const Variable*> variables;
    for (const Global* global : link.unit.globals) {
        if (is_loose(*global) && (all || global->builtin || link.reaches(*global))) variables.push_back(global);
    }
    variables.insert(variables.end(), link.added_uniforms.begin(), link.added_uniforms.end());
    std::vector<Field> fields;
    fields.reserve(variables.size());
    for (const Variable* variable : variables)
        fields.push_back({.name = variable->name, .type = variable->type, .location = variable->location});
    const Type structure{.kind = Type::Kind::structure, .fields = fields};
    BufferLayout layout = layout_of(BlockLayout(link.arena, rules).lay_out(&structure));
    for (size_t i = 0; i < variables.size(); ++i) {
        layout.items[i].variable = variables[i];
        if (const Expr* own = variables[i]->initializer) layout.items[i].initial = own->values;
        const auto found = initial_values.find(variables[i]->name->text);
        if (found != initial_values.end() && matches(found->second->type, variables[i]->type))
            layout.items[i].initial = found->second->values;
    }
    return layout;
}

/// A member of a block without an instance name is as global a name as any uniform's.
void check_member_names(StageLinks links) {
    std::unordered_map<std::string_view, std::string_view> blocks;
    for (const StageLink* link : links) {
        for (const Global* global : link->unit.globals) {
            const auto claim = [&](std::string_view name, std::string_view block, Location location) {
                if (blocks.emplace(name, block).first->second != block)
                    link->refuse(location, "'{}' is in another block, or in none, in an earlier stage", name);
            };
            if (global->storage != Storage::uniform || global->instance) continue;
            if (!global->is_block) {
                claim(global->name->text, "", global->location);
                continue;
            }
            for (const Field& field : members_of(*global)->fields)
                claim(field.name->text, global->name->text, field.location);
        }
    }
}

/// Each stage has checked its own counters. Those of two stages may share a place only if they share their name.
void check_counter_places(StageLinks links) {
    const auto start = [](const Global& counter) { return uint32_t(counter.qualifiers.get(LayoutId::offset)); };
    const auto end = [&](const Global& counter) { return start(counter) + 4 * counter.type->objects; };
    std::multimap<int32_t, const Global*> earlier;
    for (const StageLink* link : links) {
        for (const Global* global : link->unit.globals) {
            if (!global->alias) continue;
            const int32_t binding = global->qualifiers.get(LayoutId::binding);
            for (auto [other, last] = earlier.equal_range(binding); other != last; ++other) {
                const Global& rival = *other->second;
                if (rival.name->text != global->name->text && start(rival) < end(*global) &&
                    start(*global) < end(rival))
                    link->refuse(global->location, "'{}' overlaps the counter '{}'", global->name->text,
                                 rival.name->text);
            }
            earlier.emplace(binding, global);
        }
    }
}

/// As settle_slots, but resources that no stage has in common may have the same slot. `users` has the stages of each.
const Resource* share_slots(std::span<Resource> resources, std::span<const Stages> users) {
    std::vector<size_t> order(resources.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t i) { return std::pair(-std::popcount(users[i]), i); });
    std::map<char, std::vector<Stages>> taken;
    for (const size_t i : order) {
        Resource& resource = resources[i];
        const RegisterClass registers = register_class(resource.kind);
        std::vector<Stages>& slots = taken.try_emplace(registers.letter, registers.slots).first->second;
        const auto is_free = [&](Stages others, Stages own) { return !(others & own); };
        const auto run = std::search_n(slots.begin(), slots.end(), resource.count, users[i], is_free);
        if (run == slots.end()) return &resource;
        resource.slot = static_cast<uint32_t>(run - slots.begin());
        for (Stages& slot : std::span(run, resource.count)) slot |= users[i];
    }
    return nullptr;
}

void take_slots(const StageLink& link, std::vector<Resource>& resources, std::span<const Stages> users) {
    for (Resource& resource : resources) resource.slot = resource.binding;
    const Resource* left_over = settle_slots(resources);
    if (left_over) left_over = share_slots(resources, users);
    if (!left_over) return;
    const RegisterClass registers = register_class(left_over->kind);
    link.refuse(0, "'{}' does not fit in a stage's {} '{}' registers", left_over->name, registers.slots,
                registers.letter);
}

}  // namespace

void link_uniforms(StageLinks links, bool strict) {
    std::map<std::pair<std::string_view, Interface>, Declared> declared;
    InitialValues initial_values;
    for (const StageLink* link : links) {
        for (const Global* global : link->unit.globals) {
            if (global->storage != Storage::uniform) continue;
            const auto [first, is_new] = declared.try_emplace(
                {global->name->text, global->is_block ? global->interface : Interface::none}, Declared{link, global});
            if (!is_new) check_agreement(first->second, {link, global}, strict);
            if (global->initializer) note_initial_value(*link, *global, initial_values);
            if (global->is_block && global->interface == Interface::uniform && (strict || link->reaches(*global)) &&
                members_of(*global)->size(Packing::registers) > most::block_bytes)
                link->refuse(global->location, "a uniform block holds {} bytes; use a storage block",
                             most::block_bytes);
        }
    }
    if (strict && links.size() > 1) {
        check_member_names(links);
        check_counter_places(links);
    }
    for (StageLink* link : links) {
        BufferLayout& layout = link->linked.loose_uniforms;
        layout = lay_out_loose(*link, initial_values, true);
        if (layout.size > most::block_bytes) layout = lay_out_loose(*link, initial_values, false);
        // OpenGL's limit counts components, which only a layout without padding always has room for.
        if (layout.size > most::block_bytes && link->unit.dialect.context())
            layout = lay_out_loose(*link, initial_values, false, BlockLayout::Rules::scalar);
        if (layout.size > most::block_bytes)
            link->refuse(layout.items.back().variable->location,
                         "a stage's uniforms hold {} bytes; use a storage block", most::block_bytes);
    }
}

void assign_slots(StageLinks links, std::span<LinkedCode> codes, ProgramReflection& reflection) {
    std::vector<Resource>& all = reflection.resources;
    const auto find = [&](const Resource& resource) {
        return std::find_if(all.begin(), all.end(), [&](const Resource& one) {
            return one.kind == resource.kind && one.name == resource.name;
        });
    };
    std::unordered_set<std::string_view> listed;
    std::vector<Stages> users;
    for (const LinkedCode& stage : codes) {
        for (size_t i = 0; i < stage.uses.size(); ++i) {
            const Resource& resource = stage.code.reflection.resources[i];
            const ResourceUse& use = stage.uses[i];
            auto known = find(resource);
            if (known == all.end()) {
                known = all.insert(known, use.variable ? resource : Resource{.name = resource.name});
                known->set = 0;
                known->binding = no_binding;
            }
            users.resize(all.size());
            users[known - all.begin()] |= bit_of(stage.code.reflection.stage);
            add_access(*known, resource);
            known->count = std::max(known->count, resource.count);
            const int32_t binding = use.variable ? as_global(use.variable)->qualifiers.get(LayoutId::binding) : -1;
            if (binding >= 0) known->binding = std::min(known->binding, binding + use.object);
            if (use.variable) continue;
            for (const Uniform& uniform : resource.uniforms) {
                if (listed.insert(uniform.name).second) reflection.uniforms.push_back(uniform);
            }
        }
    }
    take_slots(*links.back(), all, users);
    for (LinkedCode& stage : codes) {
        for (Resource& resource : stage.code.reflection.resources) resource.slot = find(resource)->slot;
    }
    std::erase_if(all, [](const Resource& resource) { return resource.name == loose_uniforms_buffer; });
}

}  // namespace planish::compiler::glsl
