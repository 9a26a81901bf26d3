#include "compiler/glsl/check/globals.h"

#include <algorithm>

#include "compiler/syntax/restore.h"
#include "compiler/tree/block_layout.h"

namespace planish::compiler::glsl {
namespace {

constexpr ObjectClass counter_buffer_class{"buffer of counters", ObjectKind::raw_buffer, TextureShape::none,
                                           Access::write};

bool have_equal_values(const Expr& a, const Expr& b) {
    return a.values && b.values && std::equal(a.values, a.values + a.type->components, b.values);
}

}  // namespace

OpenArray* Globals::new_open_array(const Type* element) {
    OpenArray* array = unit_.program.arena.make(OpenArray{{.kind = Type::Kind::array, .element = element}});
    array->depth = element->depth + 1;
    if (array->depth > limits::nesting) fail_limit(0, "the depth of nesting", limits::nesting);
    array->canonical = array;
    return array;
}

void Globals::close(const Type* array, uint32_t length, std::string_view name, Location location) {
    OpenArray& open = open_array(array);
    if (length < open.extent)
        fail(location, "'{}' cannot have {} elements, since element {} is used", name, length, open.extent - 1);
    if (length > open.limit) fail(location, "'{}' has at most {} elements", name, open.limit);
    static_cast<Type&>(open) = *unit_.program.types.array(array->element, length, location);
}

const Type* Globals::counter_type() {
    if (counter_type_) return counter_type_;
    Program& program = unit_.program;
    Field fields[] = {{program.names.intern("buffer"), program.types.object(counter_buffer_class)},
                      {program.names.intern("offset"), scalar_type(Scalar::uint32)}};
    return counter_type_ = program.types.structure(program.names.intern("atomic_uint"), fields, 0);
}

const Type* Globals::share_struct(const Type* structure) {
    if (!unit_.dialect.passed) return structure;
    const auto [first, end] = structs_.equal_range(structure->name);
    for (auto known = first; known != end; ++known) {
        unit_.program.arena.charge(structure->components);
        if (known->second.second != source_ && matches(known->second.first, structure)) return known->second.first;
    }
    structs_.emplace(structure->name, std::pair(structure, source_));
    return structure;
}

Global& Globals::append(const Global& global) {
    return *unit_.globals.emplace_back(build_.new_variable(global));
}

Global& Globals::add(const Global& global) {
    // Each source of a lenient stage has its constants to itself.
    const bool is_constant = global.interface == Interface::constant && global.storage != Storage::option;
    if (!unit_.dialect.passed || (is_constant && !unit_.dialect.strict)) return append(global);
    const Interface space = global.is_block || is_constant ? global.interface : Interface::none;
    Shared& shared = shared_[{global.name, space}];
    if (!shared.global || shared.source == source_) {
        shared = {&append(global), source_};
        return *shared.global;
    }
    merge(*shared.global, global);
    shared.source = source_;
    return *shared.global;
}

/// Either may be an open array, where the other has a length.
void Globals::unify(const Type* earlier, const Type* later, const Global& global) {
    const bool arrays = earlier->is(Type::Kind::array) && later->is(Type::Kind::array);
    if (arrays && (!earlier->length || !later->length || earlier->length == later->length)) {
        if (!earlier->length && later->length) close(earlier, later->length, global.name->text, global.location);
        return unify(earlier->element, later->element, global);
    }
    if (is_block(earlier) && is_block(later)) return unify(earlier->element, later->element, global);
    const auto same_name = [](const Field& a, const Field& b) { return a.name == b.name; };
    if (global.is_block && is_struct(earlier) && is_struct(later) && earlier->name == global.name &&
        std::equal(earlier->fields.begin(), earlier->fields.end(), later->fields.begin(), later->fields.end(),
                   same_name)) {
        for (size_t i = 0; i < earlier->fields.size(); ++i)
            unify(earlier->fields[i].type, later->fields[i].type, global);
        return;
    }
    if (!same(earlier, later)) {
        fail(global.location, "'{}' has the type '{}' here, and another type, '{}', in an earlier source",
             global.name->text, spell(later), spell(earlier));
    }
}

void Globals::merge(Global& earlier, const Global& later) {
    const auto differs = [&](std::string_view what) {
        fail(later.location, "'{}' has other {} in an earlier source", later.name->text, what);
    };
    constexpr Modifiers compared =
        (qualifier::auxiliary | qualifier::interpolation | qualifier::invariant) & ~qualifier::smooth;
    if (earlier.interface != later.interface || (earlier.modifiers & compared) != (later.modifiers & compared))
        differs("qualifiers");
    unify(earlier.type, later.type, later);
    if (earlier.is_block && (!earlier.instance != !later.instance ||
                             (earlier.instance != later.instance && earlier.storage == Storage::static_)))
        differs("names");
    for (size_t i = 0; i < later.members.size(); ++i) {
        const Qualifiers &a = earlier.members[i], &b = later.members[i];
        if ((a.bits & compared) != (b.bits & compared) || a.given != b.given || a.values != b.values)
            differs("qualifiers on its members");
    }
    for (size_t i = 0; i < later.qualifiers.values.size(); ++i) {
        const auto id = static_cast<LayoutId>(i);
        earlier.qualifiers.inherit(later.qualifiers, id);
        if (later.qualifiers.has(id) && earlier.qualifiers.get(id) != later.qualifiers.get(id))
            differs("layout qualifiers");
    }
    if (earlier.initializer && later.initializer && !have_equal_values(*earlier.initializer, *later.initializer))
        fail(later.location, "'{}' has two different initialisers", later.name->text);
    if (later.initializer) earlier.initializer = later.initializer;
}

const Type* Globals::builtin_struct(std::string_view name) {
    const BuiltinStruct* row = find_builtin_struct(name);
    if (!row) return nullptr;
    const Type*& known = builtin_structs_[row->text];
    if (known) return known;
    Program& program = unit_.program;
    std::vector<Field> fields;
    const Type* type = nullptr;
    for (std::string_view rest = row->fields; !rest.empty();) {
        const Name* word = program.names.intern(rest.substr(0, rest.find(' ')));
        rest.remove_prefix(std::min(rest.size(), word->text.size() + 1));
        if (word->glsl_word) {
            type = numeric_type(*word->glsl_word);
        } else {
            fields.push_back({word, type});
        }
    }
    return known = program.types.structure(program.names.intern(row->text), fields, 0);
}

const Type* Globals::builtin_type(const BuiltinVariable& row) {
    Program& program = unit_.program;
    const Type* type = builtin_struct(row.type);
    if (row.type == "gl_PerVertex") {
        std::vector<Field> fields;
        for (const std::string_view name : per_vertex_members) {
            const BuiltinVariable& member = *find_builtin_variable(name, Stage::vertex);
            if (unit_.dialect.allows(member.need)) fields.push_back({program.names.intern(name), builtin_type(member)});
        }
        type = program.types.structure(program.names.intern(row.type), fields, 0);
    } else if (!type) {
        type = numeric_type(*program.names.intern(row.type)->glsl_word);
    }
    if (!row.length) return type;
    if (row.text == "gl_FragData") return program.types.array(type, draw_buffer_count(unit_.dialect), 0);
    if (row.length != BuiltinVariable::implicit) return program.types.array(type, row.length, 0);
    OpenArray* array = new_open_array(type);
    array->limit = most::distances;
    static_assert(most::distances == most::texture_coordinates);
    if (row.type == "gl_PerVertex" && unit_.in_layout.has(LayoutId::primitive))
        close(array, unit_.in_layout.get(LayoutId::primitive), row.text, 0);
    return array;
}

const Expr* Globals::builtin_value(const BuiltinVariable& row, const Type* type, Location location) {
    if (row.interface != Interface::constant && row.values.empty()) return nullptr;
    const std::span<double> values = unit_.program.arena.array<double>(type->components);
    if (row.builtin == spv::BuiltInWorkgroupSize) {
        if (!unit_.in_layout.has(LayoutId::local_size_x))
            fail(location, "'{}' is used before the local size is declared", row.text);
        for (size_t i = 0; i < values.size(); ++i) values[i] = unit_.group_size(i);
    } else if (row.interface == Interface::constant) {
        for (size_t i = 0; i < values.size(); ++i) {
            const auto own = static_cast<int32_t>(row.values.empty() ? row.value : row.values[i]);
            values[i] = static_cast<int32_t>(unit_.dialect.limit(row.text, own, i));
        }
    } else {
        const size_t element = innermost(type)->components;
        for (size_t i = 0; i < values.size(); ++i)
            values[i] = i < row.values.size() ? row.values[i] : values[i - element];
    }
    return build_.constant(type, values.data(), location);
}

Global* Globals::builtin(const Name* name, Location location) {
    if (const auto known = builtins_.find(name); known != builtins_.end()) return known->second;
    const BuiltinVariable* row = find_builtin_variable(name->text, unit_.dialect.stage);
    if (!row) return nullptr;
    unit_.dialect.require(row->need, location, fmt::format("'{}'", name->text));
    Global global{{.name = name, .type = builtin_type(*row), .location = location}, row->interface};
    global.storage = row->interface == Interface::uniform ? Storage::uniform : Storage::static_;
    global.modifiers = row->interface == Interface::constant ? qualifier::const_ : 0;
    global.initializer = builtin_value(*row, global.type, location);
    global.builtin = row;
    return builtins_[name] = &append(global);
}

Global& Globals::counter_buffer(uint32_t binding, Location location) {
    Global*& known = counter_buffers_[binding];
    if (known) return *known;
    Program& program = unit_.program;
    Global global{
        {.name = program.names.intern(program.arena.text(fmt::format("{}{}", counter_buffer_prefix, binding))),
         .type = counter_type()->fields[0].type,
         .storage = Storage::uniform,
         .location = location},
        Interface::buffer};
    global.qualifiers.set(LayoutId::binding, static_cast<int32_t>(binding));
    known = &append(global);
    return *known;
}

Global& Globals::counter_start(uint32_t binding, Location location) {
    static constexpr BuiltinVariable row{counter_start_prefix, stages::all, Interface::uniform, "uint"};
    Global*& known = counter_starts_[binding];
    if (known) return *known;
    Program& program = unit_.program;
    const Name* name = program.names.intern(program.arena.text(fmt::format("{}{}", row.text, binding)));
    Global global{{.name = name, .type = builtin_type(row), .storage = Storage::uniform, .location = location},
                  row.interface};
    global.builtin = &row;
    known = &append(global);
    return *known;
}

void Globals::close_by_use(const Type* type, Location location) {
    if (is_unsized(type) && !open_array(type).in_buffer)
        close(type, std::max(open_array(type).extent, 1U), "", location);
}

void Globals::finish_block(Global& block) {
    // The members' places follow from their lengths, which may only now be known.
    Type& members = const_cast<Type&>(*members_of(block));
    if (std::any_of(members.fields.begin(), members.fields.end(), [](const Field& one) { return one.type->depth; })) {
        std::vector<Field> fields(members.fields.begin(), members.fields.end());
        for (const Field& field : fields) close_by_use(field.type, field.location);
        members = {.kind = Type::Kind::structure, .canonical = &members, .name = members.name};
        const Restore roomy(unit_.program.types.in_buffer, block.interface == Interface::buffer);
        unit_.program.types.complete(members, fields, block.location);
    }
    if (block.storage != Storage::uniform) {
        // So do the sizes of arrays of them.
        std::vector<Type*> arrays;
        for (const Type* type = block.type; type != &members; type = type->element)
            arrays.push_back(const_cast<Type*>(type));
        for (auto array = arrays.rbegin(); array != arrays.rend(); ++array) {
            const uint64_t components = uint64_t{(*array)->length} * (*array)->element->components;
            if (components > limits::components)
                fail_limit(block.location, "the number of components in this type", limits::components);
            (*array)->components = static_cast<uint32_t>(components);
        }
        return;
    }
    std::vector<BlockLayout::Member> places;
    for (const Qualifiers& member : block.members) {
        places.push_back({.by_rows = member.get(LayoutId::majority) != static_cast<int32_t>(Majority::row),
                          .alignment = static_cast<uint32_t>(member.get(LayoutId::align, 0)),
                          .any_order = !unit_.dialect.strict});
        if (member.has(LayoutId::offset)) places.back().offset = member.get(LayoutId::offset);
    }
    // Vulkan's GLSL has these defaults, and OpenGL leaves the choice open.
    const BlockPacking usual = block.interface == Interface::buffer ? BlockPacking::std430 : BlockPacking::std140;
    const auto packing =
        static_cast<BlockPacking>(block.qualifiers.get(LayoutId::packing, static_cast<int32_t>(usual)));
    const BlockLayout::Rules rules = packing == BlockPacking::scalar   ? BlockLayout::Rules::scalar
                                     : packing == BlockPacking::std430 ? BlockLayout::Rules::std430
                                                                       : BlockLayout::Rules::std140;
    const_cast<Type*>(innermost(block.type))->element =
        BlockLayout(unit_.program.arena, rules).lay_out(&members, places);
}

void Globals::finish() {
    for (Global* global : unit_.globals) {
        const bool is_vertex_array = global->interface == Interface::input && unit_.dialect.stage == Stage::geometry;
        if (is_unsized(global->type) && is_vertex_array && unit_.in_layout.has(LayoutId::primitive))
            close(global->type, unit_.in_layout.get(LayoutId::primitive), global->name->text, global->location);
        global->sized_by_use = is_unsized(global->type);
        close_by_use(global->type, global->location);
        if (global->is_block || global->name->text == "gl_in") finish_block(*global);
    }
}

}  // namespace planish::compiler::glsl
