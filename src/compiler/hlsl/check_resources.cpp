// Methods and elements of textures, buffers and streams, and shader model 3's tex2D and its kin.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "compiler/hlsl/checker.h"

namespace planish::compiler::hlsl {
namespace {

using Operands = std::array<const Expr*, operand::count>;

/// One letter for each parameter, with a bar before the optional ones: s sampler, S comparison sampler, c coordinate
/// and layer, u coordinate alone, r reference, b bias, l level, x and y gradients, m clamp, t status, o offset (which a
/// cube lacks), i sample, p texel and level, q texel.
struct TextureMethod {
    std::string_view name;
    ResourceAccess access;
    std::string_view parameters;
    uint8_t channel = 0;
    std::string_view with_four_offsets;
};

constexpr TextureMethod texture_methods[] = {
    {"Sample", ResourceAccess::sample, "sc|omt"},
    {"SampleBias", ResourceAccess::sample, "scb|omt"},
    {"SampleCmp", ResourceAccess::sample, "Scr|omt"},
    {"SampleCmpLevelZero", ResourceAccess::sample, "Scr|ot"},
    {"SampleGrad", ResourceAccess::sample, "scxy|omt"},
    {"SampleLevel", ResourceAccess::sample, "scl|ot"},
    {"Gather", ResourceAccess::gather, "sc|ot"},
    {"GatherRed", ResourceAccess::gather, "sc|ot", 0, "scoooo|t"},
    {"GatherGreen", ResourceAccess::gather, "sc|ot", 1, "scoooo|t"},
    {"GatherBlue", ResourceAccess::gather, "sc|ot", 2, "scoooo|t"},
    {"GatherAlpha", ResourceAccess::gather, "sc|ot", 3, "scoooo|t"},
    {"GatherCmp", ResourceAccess::gather, "Scr|ot"},
    {"GatherCmpRed", ResourceAccess::gather, "Scr|ot", 0, "Scroooo|t"},
    {"GatherCmpGreen", ResourceAccess::gather, "Scr|ot", 1, "Scroooo|t"},
    {"GatherCmpBlue", ResourceAccess::gather, "Scr|ot", 2, "Scroooo|t"},
    {"GatherCmpAlpha", ResourceAccess::gather, "Scr|ot", 3, "Scroooo|t"},
    {"CalculateLevelOfDetail", ResourceAccess::level_of_detail, "su|"},
    {"CalculateLevelOfDetailUnclamped", ResourceAccess::unclamped_level_of_detail, "su|"},
    {"GetSamplePosition", ResourceAccess::sample_position, "i|"},
    {"Load", ResourceAccess::load, "p|ot"},
};

bool has_mips(const ObjectClass& object) {
    return object.kind == ObjectKind::texture && object.access == Access::read && !facts_of(object.shape).multisample;
}

bool offers(const ObjectClass& object, const TextureMethod& method) {
    const ShapeFacts facts = facts_of(object.shape);
    switch (method.access) {
    case ResourceAccess::load: return !facts.cube;
    case ResourceAccess::sample_position: return facts.multisample;
    case ResourceAccess::gather: return has_mips(object) && (facts.dimensions == 2 || facts.cube);
    default: return has_mips(object) && !(method.parameters[0] == 'S' && object.shape == TextureShape::texture_3d);
    }
}

struct LegacyShape {
    std::string_view prefix;
    TextureShape shape;
};

/// Direct3D 9 has no 1D textures: tex1D reads a 2D one.
constexpr LegacyShape legacy_shapes[] = {{"tex1D", TextureShape::texture_2d},
                                         {"tex2D", TextureShape::texture_2d},
                                         {"tex3D", TextureShape::texture_3d},
                                         {"texCUBE", TextureShape::cube}};

const LegacyShape* find_legacy_shape(std::string_view name) {
    for (const LegacyShape& row : legacy_shapes) {
        if (!name.starts_with(row.prefix)) continue;
        const std::string_view form = name.substr(row.prefix.size());
        if (form.empty() || form == "bias" || form == "grad" || form == "lod" || form == "proj") return &row;
    }
    return nullptr;
}

}  // namespace

void Checker::require_sampler_value(const Expr* sampler) const {
    const Variable* variable = program_.strict() && sampler->kind == ExprKind::variable ? sampler->variable : nullptr;
    if (variable && variable->storage == Storage::static_ && !variable->initializer && !variable->assigned)
        fail(sampler->location, "the static sampler '{}' has no value", variable->name->text);
}

const Expr* Checker::element(const Expr* object, const Expr* index, const Type* type, Location location) {
    const ShapeFacts facts = facts_of(object->type->object->shape);
    if (facts.cube) fail(location, "'{}' cannot be indexed", to_string(object->type));
    const uint32_t coordinates = facts.coordinates();
    if (index->type->components > coordinates) {
        fail(index->location, "the index of '{}' has {} component(s)", to_string(object->type), coordinates);
    }
    index = convert(index, scalar_or_vector(Scalar::uint32, coordinates));
    return make({.kind = ExprKind::element, .dynamic = true, .location = location, .type = type}, {object, index});
}

const Expr* Checker::load_plane(const Expr* texture, const Token& plane, const Expr* first, const Expr* coordinate) {
    const ObjectClass& object = *texture->type->object;
    const bool mips = plane.text() == "mips";
    if (mips ? !has_mips(object) : !facts_of(object.shape).multisample) {
        fail(plane.location, "'{}' has no member '{}'", to_string(texture->type), plane.text());
    }
    const Expr* texel = element(texture, coordinate, texture->type->element, plane.location);
    Operands operands{texture, nullptr, texel->operands[1]};
    operands[mips ? operand::level : operand::sample] = convert(first, scalar_type(Scalar::int32));
    return resource(ResourceAccess::load, texel->type, operands, plane.location);
}

/// There are no tiled resources, so every texel is mapped.
const Expr* Checker::with_status(const Expr* value, const Expr* status) {
    if (!status) return value;
    return comma(assign(Tok::assign, status, number(1, Scalar::uint32, status->location), status->location), value);
}

const Expr* Checker::resource_method(const Expr* object, std::string_view name, Exprs arguments, Location location) {
    const ObjectClass& kind = *object->type->object;
    const bool is_buffer = kind.is_structured() || kind.kind == ObjectKind::raw_buffer;
    const Expr* result = nullptr;
    if (name == "GetDimensions" && (is_buffer || kind.has_texels())) {
        result = dimensions(object, arguments, location);
    } else if (kind.has_texels()) {
        result = texture_method(object, name, arguments, location);
    } else if (is_buffer) {
        result = buffer_method(object, name, arguments, location);
    } else if (kind.kind == ObjectKind::stream) {
        result = stream_method(object, name, arguments, location);
    }
    if (result) return result;
    NearestName nearest(name);
    for (const std::string_view known : {"GetDimensions", "Append", "RestartStrip"}) {
        if ((known != "GetDimensions") == (kind.kind == ObjectKind::stream)) nearest.consider(known);
    }
    for (const TextureMethod& method : texture_methods) {
        if (kind.has_texels() && offers(kind, method)) nearest.consider(method.name);
    }
    throw Failure{location, fmt::format("'{}' has no method '{}'", to_string(object->type), name),
                  nearest.suggestion()};
}

const Expr* Checker::texture_method(const Expr* object, std::string_view name, Exprs arguments, Location location) {
    const ObjectClass& kind = *object->type->object;
    const ShapeFacts facts = facts_of(kind.shape);
    const auto* method = std::find_if(std::begin(texture_methods), std::end(texture_methods),
                                      [&](const TextureMethod& row) { return row.name == name; });
    if (method == std::end(texture_methods) || !offers(kind, *method)) return nullptr;

    std::string letters(method->parameters);
    if (method->access == ResourceAccess::load && !has_mips(kind)) letters = facts.multisample ? "qi|ot" : "q|t";
    if (!method->with_four_offsets.empty() && arguments.size() >= letters.size()) letters = method->with_four_offsets;
    if (facts.cube) std::erase(letters, 'o');
    require_arguments(name, arguments.size(), letters.find('|'), letters.size() - 1, location);
    std::erase(letters, '|');

    Operands operands{object};
    std::vector<Binding> bindings;
    const Expr* status = nullptr;
    size_t offsets = 0;
    const uint32_t coordinates = facts.coordinates();
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Expr* argument = arguments[i];
        const auto as = [&](Scalar scalar, uint32_t length) {
            return convert(argument, scalar_or_vector(scalar, length));
        };
        switch (letters[i]) {
        case 's':
        case 'S':
            if (!argument->type->is(letters[i] == 's' ? ObjectKind::sampler : ObjectKind::comparison_sampler)) {
                fail(argument->location, "'{}' takes a {}, not '{}'", name,
                     letters[i] == 's' ? "SamplerState" : "SamplerComparisonState", to_string(argument->type));
            }
            require_sampler_value(argument);
            operands[operand::sampler] = argument;
            break;
        case 'c': operands[operand::coordinate] = as(Scalar::float32, coordinates); break;
        case 'u': operands[operand::coordinate] = as(Scalar::float32, facts.dimensions); break;
        case 'q': operands[operand::coordinate] = as(Scalar::int32, coordinates); break;
        case 'p': {
            const Expr* both = share(as(Scalar::int32, coordinates + 1), bindings);
            operands[operand::coordinate] = cast(both, scalar_or_vector(Scalar::int32, coordinates), location);
            operands[operand::level] = component(both, coordinates);
            break;
        }
        case 'r': operands[operand::reference] = as(Scalar::float32, 1); break;
        case 'b': operands[operand::bias] = as(Scalar::float32, 1); break;
        case 'l': operands[operand::level] = as(Scalar::float32, 1); break;
        case 'm': operands[operand::clamp] = as(Scalar::float32, 1); break;
        case 'x': operands[operand::ddx] = as(Scalar::float32, facts.dimensions); break;
        case 'y': operands[operand::ddy] = as(Scalar::float32, facts.dimensions); break;
        case 'i': operands[operand::sample] = as(Scalar::int32, 1); break;
        case 'o':
            if (program_.strict() && argument->dynamic && method->access != ResourceAccess::gather) {
                fail(argument->location, "in Direct3D the offset of '{}' must be a constant", name);
            }
            argument = as(Scalar::int32, facts.dimensions);
            // A gather reads the low six bits of an offset, as a signed number.
            operands[operand::offset + offsets++] =
                method->access == ResourceAccess::gather ? low_bits(argument, 6) : argument;
            break;
        default: status = argument;
        }
    }
    if (name == "SampleCmpLevelZero") operands[operand::level] = number(0, Scalar::float32, location);

    const Type* type = object->type->element;
    const Scalar scalar = type->leaf(0)->scalar;
    const bool compares = operands[operand::reference];
    if ((method->access == ResourceAccess::sample || compares) && !is_float(scalar)) {
        fail(location, "'{}' holds integers, which cannot be filtered; use Load", to_string(object->type));
    }
    if (program_.strict() && method->channel >= type->components)
        fail(location, "'{}' lacks the channel that '{}' reads", to_string(object->type), name);
    if (method->access == ResourceAccess::gather) {
        type = vector_type(scalar, 4);
    } else if (method->access == ResourceAccess::sample_position) {
        type = vector_type(Scalar::float32, 2);
    } else if (compares || (method->access != ResourceAccess::sample && method->access != ResourceAccess::load)) {
        type = scalar_type(Scalar::float32);
    }
    return with_status(bind(bindings, resource(method->access, type, operands, location, method->channel)), status);
}

const Expr* Checker::buffer_method(const Expr* object, std::string_view name, Exprs arguments, Location location) {
    const ObjectClass& kind = *object->type->object;
    const bool raw = kind.kind == ObjectKind::raw_buffer, writable = kind.access != Access::read;
    const auto takes = [&](size_t least, size_t most) {
        require_arguments(name, arguments.size(), least, most, location);
    };
    const auto counter = [&](ResourceAccess access) {
        return resource(access, scalar_type(Scalar::uint32), {&object, 1}, location);
    };
    const auto addressed = [&](const Type* type) {
        return element(object, convert(arguments[0], scalar_type(Scalar::uint32)), type, location);
    };
    // Load2 to Load4 and Store2 to Store4 move several words of a raw buffer.
    const bool several = raw && name.back() >= '2' && name.back() <= '4';
    const std::string_view verb = name.substr(0, name.size() - several);
    const Type* type = raw ? scalar_or_vector(Scalar::uint32, several ? name.back() - '0' : 1) : object->type->element;

    if (verb == "Load" && (raw || kind.kind == ObjectKind::structured_buffer)) {
        takes(1, 2);
        return with_status(rvalue(addressed(type)), arguments.size() > 1 ? arguments[1] : nullptr);
    }
    if (!writable) return nullptr;
    if (raw && verb == "Store") {
        takes(2, 2);
        return nothing(assign(Tok::assign, addressed(type), arguments[1], location));
    }
    if (const Intrinsic* intrinsic = find_intrinsic(name);
        raw && intrinsic && intrinsic->lowering == Lowering::atomic) {
        takes(2, 4);
        std::vector<const Expr*> operands(arguments.begin(), arguments.end());
        operands[0] = addressed(type);
        return atomic(*intrinsic, operands, location);
    }
    if (kind.kind == ObjectKind::structured_buffer && (name == "IncrementCounter" || name == "DecrementCounter")) {
        takes(0, 0);
        return counter(name[0] == 'I' ? ResourceAccess::increment : ResourceAccess::decrement);
    }
    if (kind.kind == ObjectKind::append_buffer && name == "Append") {
        takes(1, 1);
        return nothing(assign(Tok::assign, element(object, counter(ResourceAccess::increment), type, location),
                              arguments[0], location));
    }
    if (kind.kind == ObjectKind::consume_buffer && name == "Consume") {
        takes(0, 0);
        return rvalue(element(object, counter(ResourceAccess::decrement), type, location));
    }
    return nullptr;
}

const Expr* Checker::stream_method(const Expr* object, std::string_view name, Exprs arguments, Location location) {
    const bool appends = name == "Append";
    if (!appends && name != "RestartStrip") return nullptr;
    require_arguments(name, arguments.size(), appends, appends, location);
    Operands operands{object};
    if (appends) operands[operand::coordinate] = convert(arguments[0], object->type->element);
    return resource(appends ? ResourceAccess::append : ResourceAccess::restart_strip, void_type(), operands, location);
}

const Expr* Checker::dimensions(const Expr* object, Exprs arguments, Location location) {
    const ObjectClass& kind = *object->type->object;
    const ShapeFacts facts = facts_of(kind.shape);
    uint32_t results = facts.extents() + facts.multisample;
    Operands operands{object};
    if (has_mips(kind) && arguments.size() > results + 1) {
        require_arguments("GetDimensions", arguments.size(), results + 2, results + 2, location);
        operands[operand::level] = convert(arguments[0], scalar_type(Scalar::uint32));
        arguments = arguments.subspan(1);
        ++results;
    }
    const size_t outputs = results + kind.is_structured();
    require_arguments("GetDimensions", arguments.size(), outputs, outputs, location);

    std::vector<Binding> bindings;
    const Expr* sizes = share(
        resource(ResourceAccess::dimensions, scalar_or_vector(Scalar::uint32, results), operands, location), bindings);
    const Expr* stores = sizes;
    for (uint32_t i = 0; i < outputs; ++i) {
        const Expr* value = i < results ? component(sizes, i)
                                        : number(object->type->element->size(Packing::tight), Scalar::uint32, location);
        stores = comma(stores, assign(Tok::assign, arguments[i], value, location));
    }
    return nothing(bind(bindings, stores));
}

/// The extents and layers of the first level, or a buffer's elements. Null for an object that is no resource.
const Expr* Checker::resource_length(const Expr* object, Location location) {
    const ObjectClass& kind = *object->type->object;
    if (!kind.has_texels() && !kind.is_structured() && kind.kind != ObjectKind::raw_buffer) return nullptr;
    const uint32_t extents = facts_of(kind.shape).extents();
    return resource(ResourceAccess::dimensions, scalar_or_vector(Scalar::uint32, extents), {&object, 1}, location);
}

bool Checker::is_legacy_sample(std::string_view name) {
    return find_legacy_shape(name);
}

const Expr* Checker::legacy_sample(std::string_view name, Exprs arguments, Location location) {
    const LegacyShape& row = *find_legacy_shape(name);
    const std::string_view form = name.substr(row.prefix.size());
    const size_t wanted = form == "grad" || (form.empty() && arguments.size() > 2) ? 4 : 2;
    require_arguments(name, arguments.size(), wanted, wanted, location);
    const Type* sampler = arguments[0]->type;
    const bool flat = row.prefix == "tex1D";
    if (!sampler->is(ObjectKind::sampler) ||
        (sampler->object->shape != TextureShape::none &&
         sampler->object->shape != (flat ? TextureShape::texture_1d : row.shape))) {
        fail(arguments[0]->location, "'{}' cannot sample through '{}'", name, to_string(sampler));
    }
    require_sampler_value(arguments[0]);

    std::vector<Binding> bindings;
    const Type* type = scalar_or_vector(Scalar::float32, flat ? 1 : facts_of(row.shape).dimensions);
    const auto coordinate = [&](const Expr* value, double row_of_flat) {
        value = convert(value, type);
        return flat ? construct(vector_type(Scalar::float32, 2),
                                {{value, number(row_of_flat, Scalar::float32, location)}}, location)
                    : value;
    };
    Operands operands{nullptr, arguments[0]};
    const Expr* position = arguments[1];
    if (wanted == 4) {
        operands[operand::ddx] = coordinate(arguments[2], 0);
        operands[operand::ddy] = coordinate(arguments[3], 0);
    } else if (!form.empty()) {
        const Expr* four = share(convert(position, vector_type(Scalar::float32, 4)), bindings);
        position = cast(four, type, location);
        if (form == "proj") {
            position = binary(Tok::slash, position, component(four, 3), location);
        } else {
            operands[form == "lod" ? operand::level : operand::bias] = component(four, 3);
        }
    }
    operands[operand::coordinate] = coordinate(position, 0.5);
    // Without an object, `index` is the shape of the texture that goes with the sampler.
    return bind(bindings, resource(ResourceAccess::sample, vector_type(Scalar::float32, 4), operands, location,
                                   static_cast<uint32_t>(row.shape)));
}

}  // namespace planish::compiler::hlsl
