// The functions on textures and images. Their names are regular, and their parameters follow from the name and the
// sampler's type, so they are read as a grammar and not listed.
#include <algorithm>
#include <array>

#include "compiler/glsl/check/checker.h"

namespace planish::compiler::glsl {

/// A stem, the shape that an old name has, `Proj`, `Lod` or `Grad`, `Offset`, and a vendor's suffix.
struct TextureName {
    enum class Stem : uint8_t { size, gather, level_of_detail, levels, samples, sample, shadow, fetch };

    Stem stem{};
    std::string_view shape, level, offset, vendor;
    bool projects = false;
    bool capital_lod = false;  ///< textureQueryLOD.

    bool samples() const { return stem == Stem::sample || stem == Stem::shadow; }
};

namespace {

std::optional<TextureName> read_texture_name(std::string_view text) {
    using Stem = TextureName::Stem;
    const auto take = [&](std::initializer_list<std::string_view> parts) {
        const auto found = std::find_if(parts.begin(), parts.end(), [&](auto part) { return text.starts_with(part); });
        if (found == parts.end()) return std::string_view();
        text.remove_prefix(found->size());
        return *found;
    };
    constexpr std::string_view stems[] = {"textureSize",    "textureGather", "textureQueryLod", "textureQueryLevels",
                                          "textureSamples", "texture",       "shadow",          "texelFetch"};
    if (text == "textureQueryLOD") return TextureName{.stem = Stem::level_of_detail, .capital_lod = true};
    const auto stem = std::find_if(std::begin(stems), std::end(stems), [&](auto one) { return !take({one}).empty(); });
    if (stem == std::end(stems)) return {};
    TextureName name{.stem = static_cast<Stem>(stem - std::begin(stems))};
    if (name.samples() || name.stem == Stem::size || name.stem == Stem::fetch)
        name.shape = take({"1DArray", "2DArray", "2DRect", "1D", "2D", "3D", "Cube", "Buffer"});
    if (name.samples()) {
        name.projects = !take({"Proj"}).empty();
        name.level = take({"Lod", "Grad"});
    }
    if (name.stem == Stem::gather) name.offset = take({"Offsets", "Offset"});
    if (name.samples() || name.stem == Stem::fetch) name.offset = take({"Offset"});
    if (name.samples() && !name.shape.empty()) name.vendor = take({"ARB", "EXT"});
    if (!text.empty() || (name.stem == Stem::shadow && name.shape.empty())) return {};
    return name;
}

Need need_of_old_name(const TextureName& name, const Dialect& dialect) {
    if (name.vendor == "ARB") return name.level == "Grad" ? Need::old_texture_lod : Need::never;
    if (name.vendor == "EXT")
        return name.stem == TextureName::Stem::shadow ? Need::es_shadow
               : name.level.empty()                   ? Need::never
                                                      : Need::es_texture_lod;
    if (dialect.has(Need::gpu_shader4)) return Need::nothing;
    if (!name.samples() || name.level == "Grad" || !name.offset.empty()) return Need::gpu_shader4;
    if (name.shape.ends_with("Array")) return Need::old_texture_arrays;
    if (name.shape == "2DRect") return Need::rectangles;
    if (name.stem == TextureName::Stem::shadow && name.shape == "Cube") return Need::gpu_shader4;
    if (name.level == "Lod" && dialect.stage == Stage::pixel && !dialect.has(Need::glsl130) &&
        !dialect.has(Need::old_texture_lod))
        return dialect.es ? Need::never : Need::old_texture_lod;
    if (name.shape == "3D") return Need::old_texture_3d;
    return name.stem == TextureName::Stem::shadow || name.shape == "1D" ? Need::legacy_desktop : Need::legacy;
}

Need need_of(const TextureName& name, const Dialect& dialect) {
    using Stem = TextureName::Stem;
    if (!name.shape.empty()) return need_of_old_name(name, dialect);
    switch (name.stem) {
    case Stem::gather: return name.offset == "Offsets" ? Need::gpu_shader5 : Need::gather;
    case Stem::level_of_detail: return name.capital_lod ? Need::old_query_lod : Need::query_lod;
    case Stem::levels: return Need::query_levels;
    case Stem::samples: return Need::texture_samples;
    // ARB_texture_cube_map_array has only these names for its samplers, in any version.
    default: return dialect.has(Need::cube_arrays) ? Need::nothing : Need::glsl130;
    }
}

/// What a sampler's name has after `sampler`, without `Shadow`.
std::string_view shape_name(const ObjectClass& object) {
    if (object.text == "samplerExternalOES") return "2D";
    const std::string_view text = object.text.substr(object.text.find_first_of("123CB"));
    return text.substr(0, text.find("Shadow"));
}

struct ImageFunction {
    std::string_view text;
    const char* atomic;  ///< Its intrinsic.
    uint8_t values;      ///< How many arguments follow the texel's address.
};

constexpr ImageFunction image_functions[] = {
    {"imageLoad", nullptr, 0},
    {"imageStore", nullptr, 1},
    {"imageSize", nullptr, 0},
    {"imageSamples", nullptr, 0},
    {"imageAtomicAdd", "InterlockedAdd", 1},
    {"imageAtomicMin", "InterlockedMin", 1},
    {"imageAtomicMax", "InterlockedMax", 1},
    {"imageAtomicAnd", "InterlockedAnd", 1},
    {"imageAtomicOr", "InterlockedOr", 1},
    {"imageAtomicXor", "InterlockedXor", 1},
    {"imageAtomicExchange", "InterlockedExchange", 1},
    {"imageAtomicCompSwap", "InterlockedCompareExchange", 2},
};

const ImageFunction* find_image_function(std::string_view name) {
    const auto found = std::find_if(std::begin(image_functions), std::end(image_functions),
                                    [&](const ImageFunction& row) { return row.text == name; });
    return found == std::end(image_functions) ? nullptr : found;
}

}  // namespace

/// Takes the arguments of one call in order, and builds its operands.
class Checker::TextureCall {
public:
    TextureCall(Checker& checker, std::string_view text, const TextureName& name, Exprs arguments, Location location)
        : check_(checker),
          text_(text),
          name_(name),
          arguments_(arguments),
          location_(location),
          object_(*arguments[0]->type->object),
          facts_(facts_of(object_.shape)),
          texel_(arguments[0]->type->element) {}

    const Expr* build() {
        using Stem = TextureName::Stem;
        const Expr* texture = arguments_[0];
        const bool is_pair = texture->kind == ExprKind::construct;
        operands_[operand::object] = check_.share(is_pair ? texture->operands[0] : texture, bindings_);
        if (is_pair) operands_[operand::sampler] = check_.share(texture->operands[1], bindings_);
        if (!name_.shape.empty()) {
            expect(name_.shape == shape_name(object_) && object_.compares == (name_.stem == Stem::shadow));
            if (texel_->scalar != Scalar::float32)
                check_.dialect_.require(Need::gpu_shader4, location_, "such names for integer textures");
        }
        const Expr* result = nullptr;
        switch (name_.stem) {
        case Stem::size: result = size(has_levels() ? take(Scalar::int32, 1) : nullptr); break;
        case Stem::levels:
        case Stem::samples: result = count(); break;
        case Stem::level_of_detail: result = level_of_detail(); break;
        case Stem::fetch: result = fetch(); break;
        case Stem::gather: result = gather(); break;
        default: result = sample();
        }
        expect(!more());
        return check_.bind(bindings_, result);
    }

private:
    void expect(bool holds) const {
        if (!holds) throw no_overload(text_, arguments_, location_);
    }
    bool more() const { return next_ < arguments_.size(); }
    bool has_levels() const { return !object_.in_texels && !facts_.multisample && object_.shape != TextureShape::none; }
    bool is_filtered() const {
        return object_.has_sampler && !facts_.multisample && object_.shape != TextureShape::none;
    }

    /// The next argument. Each is computed once, and in order.
    const Expr* take(const Type* type) {
        expect(more() && check_.conversion_cost(arguments_[next_]->type, type) != no_match);
        const Expr* value = check_.convert(arguments_[next_++], type);
        // The emitter may yet find that an offset is constant.
        return value->settles && !value->acts ? value : check_.share(value, bindings_);
    }
    const Expr* take(Scalar scalar, uint32_t components) { return take(scalar_or_vector(scalar, components)); }

    const Expr* take_offset(Need if_not_constant) {
        expect(!facts_.cube && !facts_.multisample && object_.shape != TextureShape::none);
        const Expr* offset = take(Scalar::int32, facts_.dimensions);
        if (!offset->values)
            check_.dialect_.require(if_not_constant, offset->location, "texel offset that is not a constant");
        const auto is_far = [](double one) { return one < -8 || one > 7; };
        if (offset->values && name_.stem != TextureName::Stem::gather &&
            std::any_of(offset->values, offset->values + facts_.dimensions, is_far))
            fail(offset->location, "a texel offset must be from -8 to 7");
        return offset;
    }

    const Expr* access(ResourceAccess kind, const Type* type, uint32_t channel = 0) {
        return check_.resource(kind, type, operands_, location_, channel);
    }

    const Expr* measure(uint32_t components, const Expr* level) {
        std::array<const Expr*, operand::count> operands{operands_[operand::object]};
        operands[operand::level] = level ? check_.convert(level, scalar_type(Scalar::uint32)) : nullptr;
        const Expr* all = check_.resource(ResourceAccess::dimensions, scalar_or_vector(Scalar::uint32, components),
                                          operands, location_);
        return check_.convert(all, all->type->with(Scalar::int32));
    }

    const Expr* size(const Expr* level) { return measure(facts_.extents(), level); }

    const Expr* count() {
        const bool levels = name_.stem == TextureName::Stem::levels;
        expect(levels ? has_levels() : facts_.multisample);
        const Expr* all = measure(facts_.extents() + 1, levels ? check_.number(0, Scalar::int32, location_) : nullptr);
        return check_.rvalue(check_.component(all, facts_.extents()));
    }

    /// A rectangle is a 2D texture, whose coordinates run to 1.
    const Expr* normalised(const Expr* value) {
        if (!object_.in_texels) return value;
        if (!rectangle_size_) rectangle_size_ = check_.share(size(nullptr), bindings_);
        return check_.operate(Tok::slash, value, rectangle_size_, location_);
    }

    const Expr* level_of_detail() {
        expect(is_filtered() && has_levels());
        require_fragment(text_);
        operands_[operand::coordinate] = take(Scalar::float32, facts_.dimensions);
        const Type* real = scalar_type(Scalar::float32);
        return check_.construct(
            vector_type(Scalar::float32, 2),
            {{access(ResourceAccess::level_of_detail, real), access(ResourceAccess::unclamped_level_of_detail, real)}},
            location_);
    }

    void require_fragment(std::string_view what) const {
        if (check_.dialect_.stage != Stage::pixel) fail(location_, "only a fragment shader has {}", what);
    }

    const Expr* fetch() {
        expect(!object_.compares && !facts_.cube);
        operands_[operand::coordinate] = take(Scalar::int32, facts_.coordinates());
        if (facts_.multisample) operands_[operand::sample] = take(Scalar::int32, 1);
        if (has_levels()) operands_[operand::level] = take(Scalar::int32, 1);
        if (!name_.offset.empty()) operands_[operand::offset] = take_offset(Need::never);
        return access(ResourceAccess::load, texel_);
    }

    const Expr* gather() {
        expect(is_filtered() && (facts_.dimensions == 2 || facts_.cube));
        operands_[operand::coordinate] = normalised(take(Scalar::float32, facts_.coordinates()));
        if (object_.compares) operands_[operand::reference] = take(Scalar::float32, 1);
        const Expr* offsets = nullptr;
        if (name_.offset == "Offset") operands_[operand::offset] = take_offset(Need::gpu_shader5);
        if (name_.offset == "Offsets") {
            expect(!facts_.cube);
            offsets = take(check_.unit_.program.types.array(vector_type(Scalar::int32, 2), 4, location_));
            if (!offsets->values) check_.dialect_.forbid(offsets->location, "these offsets must be constants");
        }
        if (object_.compares || object_.in_texels || more())
            check_.dialect_.require(Need::bit_functions, location_, "textureGather with these arguments");
        const int64_t channel =
            !object_.compares && more() ? check_.integer_constant(take(Scalar::int32, 1), "the channel") : 0;
        if (channel < 0 || channel > 3) fail(location_, "the channel must be from 0 to 3");
        if (!offsets) return access(ResourceAccess::gather, texel_, channel);
        // Each offset gives the texel that a gather puts last.
        operands_[operand::coordinate] = check_.share(operands_[operand::coordinate], bindings_);
        std::array<const Expr*, 4> texels{};
        for (uint32_t i = 0; i < texels.size(); ++i) {
            operands_[operand::offset] = check_.child(offsets, i);
            texels[i] = check_.component(access(ResourceAccess::gather, texel_, channel), 3);
        }
        return check_.construct(texel_, texels, location_);
    }

    /// The coordinate's vector also holds the depth to compare with, and the divisor.
    void take_coordinate() {
        const uint32_t count = facts_.coordinates(), reference = std::max(count, 2U);
        uint32_t given = object_.compares && reference < 4 ? reference + 1 : count;
        if (name_.projects) {
            expect(!facts_.array && !facts_.cube && more());
            given = arguments_[next_]->type->components == 4 ? 4 : given + 1;
        }
        const Expr* whole = check_.share(take(Scalar::float32, given), bindings_);
        const auto part = [&](uint32_t first, uint32_t components) {
            const Expr* value = check_.slice(whole, first, components);
            return name_.projects ? check_.operate(Tok::slash, value, check_.component(whole, given - 1), location_)
                                  : value;
        };
        operands_[operand::coordinate] = normalised(part(0, count));
        if (object_.compares)
            operands_[operand::reference] = reference < 4 ? part(reference, 1) : take(Scalar::float32, 1);
    }

    const Expr* sample() {
        expect(is_filtered());
        take_coordinate();
        const Dialect& dialect = check_.dialect_;
        // A depth beside a layer or a cube's direction leaves no room for a level in older hardware.
        const bool is_crowded = dialect.checks() && object_.compares && facts_.coordinates() > 2;
        const bool lacks_level = is_crowded && !dialect.has(Need::shadow_lod);
        if (name_.level == "Lod") {
            expect(!object_.in_texels && !lacks_level);
            operands_[operand::level] = take(Scalar::float32, 1);
        } else if (name_.level == "Grad") {
            expect(!(is_crowded && object_.shape == TextureShape::cube_array));
            operands_[operand::ddx] = normalised(take(Scalar::float32, facts_.dimensions));
            operands_[operand::ddy] = normalised(take(Scalar::float32, facts_.dimensions));
        }
        if (!name_.offset.empty()) operands_[operand::offset] = take_offset(Need::never);
        if (more() && name_.level.empty()) {
            expect(!object_.in_texels && !(lacks_level && facts_.array));
            operands_[operand::bias] = take(Scalar::float32, 1);
            require_fragment("a bias on the level of detail");
        }
        if (!object_.compares) return access(ResourceAccess::sample, texel_);
        const Expr* depth = access(ResourceAccess::sample, scalar_type(Scalar::float32));
        if (name_.stem != TextureName::Stem::shadow || name_.vendor == "EXT") return depth;
        constexpr const char* channels[] = {"F(a, a, a, 1)", "F(a, a, a, a)", "F(0, 0, 0, a)", "F(a, 0, 0, 1)"};
        return check_.apply(channels[static_cast<size_t>(check_.unit_.depth_texture_mode) % std::size(channels)],
                            {&depth, 1}, location_);
    }

    Checker& check_;
    std::string_view text_;
    const TextureName& name_;
    Exprs arguments_;
    Location location_;
    const ObjectClass& object_;
    ShapeFacts facts_;
    const Type* texel_;
    size_t next_ = 1;
    std::array<const Expr*, operand::count> operands_{};
    std::vector<Binding> bindings_;
    const Expr* rectangle_size_ = nullptr;
};

bool Checker::is_texture_function(std::string_view text) const {
    const std::optional<TextureName> name = read_texture_name(text);
    return name ? dialect_.allows(need_of(*name, dialect_))
                : find_image_function(text) && dialect_.allows(Need::images);
}

const Expr* Checker::call_texture_function(std::string_view text, Exprs arguments, Location location) {
    if (arguments.empty() || !arguments[0]->type->object || !arguments[0]->type->object->has_texels()) return nullptr;
    if (is_image(arguments[0]->type)) return call_image_function(text, arguments, location);
    const std::optional<TextureName> name = read_texture_name(text);
    if (!name) return nullptr;
    if (const Need need = need_of(*name, dialect_); dialect_.checks() && !dialect_.has(need))
        dialect_.refuse(need, location, fmt::format("'{}' in a {} shader", text, name_of(dialect_.stage)));
    return TextureCall(*this, text, *name, arguments, location).build();
}

const Expr* Checker::call_image_function(std::string_view name, Exprs arguments, Location location) {
    const ImageFunction* row = find_image_function(name);
    if (!row) return nullptr;
    const Expr* image = arguments[0];
    const Type* texel = image->type->element;
    const ShapeFacts facts = facts_of(image->type->object->shape);
    // A context reports GL_MAX_IMAGE_SAMPLES as zero, so no texture is valid for such an image. It reads as zero.
    if (facts.multisample && !dialect_.context()) {
        throw Failure{location, "multisampled images are not supported: Metal cannot write to them",
                      "read the texture through a sampler2DMS", ErrorCode::unsupported_feature};
    }
    const auto unbound = [&](const Expr* result) {
        for (auto given = arguments.rbegin(); given != arguments.rend(); ++given) result = comma(*given, result);
        return result;
    };
    std::array<const Expr*, operand::count> operands{image};
    if (name == "imageSamples" && arguments.size() == 1 && facts.multisample) {
        dialect_.require(Need::texture_samples, location, "'imageSamples'");
        return unbound(zero(scalar_type(Scalar::int32), location));
    }
    if (name == "imageSize" && arguments.size() == 1) {
        dialect_.require(Need::image_size, location, "'imageSize'");
        const Type* type = scalar_or_vector(Scalar::uint32, facts.extents());
        if (facts.multisample) return unbound(zero(type->with(Scalar::int32), location));
        return convert(resource(ResourceAccess::dimensions, type, operands, location), type->with(Scalar::int32));
    }
    const bool loads = name == "imageLoad", stores = name == "imageStore";
    const size_t first_value = facts.multisample ? 3 : 2;
    const auto argument = [&](size_t i, const Type* type) {
        if ((!row->atomic && !loads && !stores) || arguments.size() != first_value + row->values ||
            conversion_cost(arguments[i]->type, type) == no_match)
            throw no_overload(name, arguments, location);
        return convert(arguments[i], type);
    };
    const Expr* address = argument(1, scalar_or_vector(Scalar::int32, facts.cube ? 3 : facts.coordinates()));
    if (const Variable* root = root_of(image)) {
        const Modifiers against =
            root->modifiers & ((loads ? 0 : qualifier::readonly) | (stores ? 0 : qualifier::writeonly));
        if (against) fail(location, "'{}' cannot take an image that is {}", name, qualifier_name(against));
    }
    if (facts.multisample) argument(2, scalar_type(Scalar::int32));
    if (loads && facts.multisample) return unbound(zero(texel, location));
    if (loads) {
        operands[operand::coordinate] = address;
        return resource(ResourceAccess::load, texel, operands, location);
    }
    const Type* type = stores ? texel : scalar_type(texel->scalar);
    std::vector<const Expr*> parts{
        make({.kind = ExprKind::element, .location = location, .type = type}, {image, address})};
    for (size_t i = first_value; i < arguments.size(); ++i) parts.push_back(argument(i, type));
    if (stores) {
        const Expr* nothing = apply("__nothing", {}, location);
        return facts.multisample ? unbound(nothing) : comma(store(parts[0], parts[1]), nothing);
    }
    dialect_.require(Need::image_atomics, location, "atomic operations on images");
    const bool exchanges_floats = name == "imageAtomicExchange" && (!dialect_.checks() || dialect_.since(450, 310));
    if (is_float(type->scalar) && !exchanges_floats) throw no_overload(name, arguments, location);
    return facts.multisample ? unbound(zero(type, location)) : apply(row->atomic, parts, location);
}

}  // namespace planish::compiler::glsl
