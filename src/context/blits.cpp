/// Scaled and flipped copies, as section 18.3.1 of OpenGL 4.6 has them, and the CPU's way to stencil. Most are draws.
#include <fmt/core.h>

#include "context/own_draws.h"

namespace planish {
namespace context {
namespace {

/// It filters by hand, since not every GPU can filter every format. Of integers, depth and stencil, a resolve takes the
/// first sample.
constexpr std::string_view blit_hlsl = R"(
    SHAPE<TEXEL> source;
    float2 to_origin, from_origin, scale, size;
    uint slice, bit;

    TEXEL fetch(int2 at, uint own_sample) {
        at = clamp(at, 0, int2(size) - 1);
        TEXEL sum = LOAD;
        [unroll] for (uint i = 1; i < AVERAGED; ++i) {
            own_sample = i;
            sum += LOAD;
        }
        return sum / AVERAGED;
    }

    TEXEL pick(float2 pixel, uint own_sample) {
        float2 at = from_origin + (floor(pixel) + 0.5 - to_origin) * scale;
        if (any(at < 0) || any(at >= size)) discard;
    #if LINEAR
        int2 low = floor(at - 0.5);
        float2 part = at - 0.5 - low;
        return lerp(lerp(fetch(low, 0), fetch(low + int2(1, 0), 0), part.x),
                    lerp(fetch(low + int2(0, 1), 0), fetch(low + 1, 0), part.x), part.y);
    #else
        return fetch(at, own_sample);
    #endif
    }

    #if PER_SAMPLE
    #define INPUTS float4 pixel : SV_Position, uint own_sample : SV_SampleIndex
    #else
    #define INPUTS float4 pixel : SV_Position
    static const uint own_sample = 0;
    #endif
)";

enum class BlitPart : uint8_t { color, depth, stencil };

/// By BlitPart. Not every GPU lets a shader write stencil, so each bit takes a draw.
constexpr std::string_view blit_entry_points[] = {
    "TEXEL main(INPUTS) : SV_Target { return pick(pixel.xy, own_sample); }",
    "float main(INPUTS) : SV_Depth { return pick(pixel.xy, own_sample).r; }",
    "void main(INPUTS) { if ((pick(pixel.xy, own_sample).g & bit) != bit) discard; }",
};

/// One axis of a blit, cut down to the target and the scissor.
struct BlitAxis {
    int64_t begin = 0, end = 0;  ///< In the target.
    double source = 0;           ///< What `begin` maps to.
    double scale = 0;

    BlitAxis(int64_t to0, int64_t to1, int64_t from0, int64_t from1, int64_t low, int64_t high)
        : begin(std::max(std::min(to0, to1), low)), end(std::min(std::max(to0, to1), high)) {
        if (from0 == from1) end = begin;
        if (end <= begin) return;
        scale = static_cast<double>(from1 - from0) / static_cast<double>(to1 - to0);
        source = static_cast<double>(from0) + static_cast<double>(begin - to0) * scale;
    }
};

/// A blit that has passed its checks.
struct CheckedBlit {
    TextureView to, from;
    TextureDesc to_desc, from_desc;
    Format format = Format::none;  ///< Of the source's view.
    Box source;                    ///< The whole of its mip.
    BlitAxis x, y;
    bool linear = false;
    uint32_t slice = 0;

    Rect area() const {
        return {static_cast<int32_t>(x.begin), static_cast<int32_t>(y.begin), static_cast<uint32_t>(x.end - x.begin),
                static_cast<uint32_t>(y.end - y.begin)};
    }
};

Corners corners_of(uint32_t width, uint32_t height) {
    return {0, 0, static_cast<int32_t>(width), static_cast<int32_t>(height)};
}

bool check_blit_formats(Validator& check, const Blit& blit, Format to, Format from) {
    if (has_depth(to) != has_depth(from) || scalar_of(to) != scalar_of(from)) {
        return check.fail(ErrorCode::format_mismatch, "{} cannot be blitted to {}; both must read as the same type",
                          info(from).name, info(to).name);
    }
    return blit.filter == Filter::point || (!has_depth(from) && scalar_of(from) == ScalarType::float32) ||
           check.fail(ErrorCode::invalid_argument, "{} cannot be filtered; use Filter::point", info(from).name);
}

std::optional<CheckedBlit> check_blit(ImmediateContext& self, const Blit& blit) {
    Validator& check = self.check;
    const TextureRecord* source = check.find(blit.from.texture);
    const TextureRecord* target = source ? check.find(blit.to.texture) : nullptr;
    if (!target || blit.to.empty() || blit.from.empty() || !check.readable(*source)) return {};
    const TextureView to = blit.to.mip(blit.to.first_mip).layer(blit.to.first_layer);
    const std::optional<Surface> surface = self.passes.find_surface(to, has_depth(target->desc.format));
    const Format format = blit.from.format == Format::none ? source->desc.format : blit.from.format;
    if (!surface || !check_blit_formats(check, blit, surface->format, format)) return {};
    if (source->desc.samples > 1 && target->desc.samples > 1 && source->desc.samples != target->desc.samples)
        return check.fail(ErrorCode::format_mismatch, "{} and {} differ in samples", name_of(*source),
                          name_of(*target));

    const bool volume = source->desc.type == TextureType::texture_3d;
    const uint32_t slice = volume ? blit.from.first_layer : 0;
    const TextureView from = blit.from.mip(blit.from.first_mip).layer(blit.from.first_layer - slice);
    if (!check.subresource(*source, {from.texture, from.first_mip, from.first_layer})) return {};
    const Box whole = mip_box(source->desc, from.first_mip);
    if (slice >= whole.depth) return check.fail(ErrorCode::out_of_bounds, "{} lacks slice {}", name_of(*source), slice);

    const Corners t = blit.to_corners.value_or(corners_of(surface->width, surface->height));
    const Corners f = blit.from_corners.value_or(corners_of(whole.width, whole.height));
    const Rect cut = blit.scissor.value_or(Rect{0, 0, surface->width, surface->height});
    const BlitAxis x(t.x0, t.x1, f.x0, f.x1, std::max(cut.x, 0),
                     std::min<int64_t>(int64_t{cut.x} + cut.width, surface->width));
    const BlitAxis y(t.y0, t.y1, f.y0, f.y1, std::max(cut.y, 0),
                     std::min<int64_t>(int64_t{cut.y} + cut.height, surface->height));
    if (x.end <= x.begin || y.end <= y.begin) return {};
    const bool scales = std::abs(x.scale) != 1 || std::abs(y.scale) != 1;
    const bool linear = blit.filter == Filter::linear && scales;
    return CheckedBlit{to, from, target->desc, source->desc, format, whole, x, y, linear, slice};
}

std::string blit_source(const CheckedBlit& blit, BlitPart part) {
    const TextureDesc& from = blit.from_desc;
    const auto [shape, load] = from.samples > 1                       ? std::pair("Texture2DMS", "at, own_sample")
                               : from.type == TextureType::texture_3d ? std::pair("Texture3D", "int4(at, slice, 0)")
                               : from.type == TextureType::texture_1d ? std::pair("Texture1D", "int2(at.x, 0)")
                                                                      : std::pair("Texture2D", "int3(at, 0)");
    const bool per_sample = from.samples > 1 && blit.to_desc.samples > 1 && !blit.linear;
    const bool averages = part == BlitPart::color && scalar_of(blit.format) == ScalarType::float32 && !per_sample;
    return fmt::format(
        "#define SHAPE {}\n#define LOAD source.Load({})\n#define TEXEL {}\n#define AVERAGED {}\n#define LINEAR {:d}\n"
        "#define PER_SAMPLE {:d}\n{}{}",
        shape, load, part == BlitPart::stencil ? "uint4" : hlsl_vector_of(blit.format), averages ? from.samples : 1,
        blit.linear, per_sample, blit_hlsl, blit_entry_points[static_cast<size_t>(part)]);
}

/// The pixel shader for one part, with its source and uniforms set.
Shader prepare_blit_shader(ImmediateContext& self, const CheckedBlit& blit, BlitPart part) {
    const Shader shader = self.own_shaders.find(Stage::pixel, blit_source(blit, part), "blit");
    if (!shader) return {};
    const auto set_pair = [&](const char* name, auto x, auto y) {
        self.set_uniform(shader, name, std::array{static_cast<float>(x), static_cast<float>(y)});
    };
    set_pair("to_origin", blit.x.begin, blit.y.begin);
    set_pair("from_origin", blit.x.source, blit.y.source);
    set_pair("scale", blit.x.scale, blit.y.scale);
    set_pair("size", blit.source.width, blit.source.height);
    self.set_uniform(shader, "slice", blit.slice);
    TextureView from = blit.from;
    if (has_depth(blit.format)) {
        from.stencil = part == BlitPart::stencil;
        from.swizzle = {};
    }
    // Stencil is read from green, so that is where bytes from the CPU must show.
    if (!has_depth(blit.format) && part == BlitPart::stencil) from.swizzle.green = Channel::red;
    self.set_texture(Stage::pixel, 0, from);
    return shader;
}

void draw_blit(ImmediateContext& self, const CheckedBlit& blit, BlitPart part) {
    OwnDraws own(self);
    const Shader shader = prepare_blit_shader(self, blit, part);
    if (!shader) return;
    own.confine(blit.area());
    self.set_targets(part == BlitPart::color ? Targets{.colors = {blit.to}} : Targets{.depth = blit.to});
    if (part == BlitPart::depth) self.set_depth_stencil({.depth = Compare::always});
    if (part != BlitPart::stencil) return own.cover(shader);

    // The first draw zeroes every bit.
    for (const uint8_t bit : {0, 1, 2, 4, 8, 16, 32, 64, 128}) {
        self.set_depth_stencil({.front = OwnDraws::replace_stencil,
                                .back = OwnDraws::replace_stencil,
                                .stencil_write_mask = bit ? bit : uint8_t{0xFF}});
        self.set_stencil_reference(bit);
        self.set_uniform(shader, "bit", uint32_t{bit});
        own.cover(shader);
    }
}

void draw_blit_parts(ImmediateContext& self, const CheckedBlit& blit, const Blit& given) {
    if (!has_depth(blit.format)) return draw_blit(self, blit, BlitPart::color);
    if (given.depth) draw_blit(self, blit, BlitPart::depth);
    if (given.stencil && has_stencil(blit.format) && has_stencil(blit.to_desc.format))
        draw_blit(self, blit, BlitPart::stencil);
}

/// No draw can read its own target.
void blit_through_copy(ImmediateContext& self, CheckedBlit blit, const Blit& given) {
    const TextureDesc& from = blit.from_desc;
    const ScratchTexture copy(self, {.type = from.type == TextureType::cube ? TextureType::texture_2d : from.type,
                                     .format = from.format,
                                     .width = blit.source.width,
                                     .height = blit.source.height,
                                     .samples = from.samples,
                                     .typeless = from.typeless});
    if (!copy.handle) return;
    self.copy_region(copy.handle, {}, {blit.from.texture, blit.from.first_mip, blit.from.first_layer},
                     {.z = blit.slice, .depth = 1});
    blit.from = TextureView(copy.handle).as(blit.from.format).swizzled(blit.from.swizzle);
    blit.slice = 0;
    draw_blit_parts(self, blit, given);
}

/// Then it needs no shader, and stencil takes one step in place of nine.
bool is_plain_copy(const CheckedBlit& blit, const Blit& given) {
    const auto is_plain = [&](const TextureDesc& desc, const TextureView& view) {
        const bool is_flat = desc.type == TextureType::texture_2d || desc.type == TextureType::cube;
        const Format shown = view.format == Format::none ? desc.format : view.format;
        return is_flat && desc.samples == 1 && desc.memory == Memory::gpu && !desc.transient && !desc.present_only &&
               desc.format == blit.from_desc.format && shown == blit.format && view.swizzle == Swizzle{};
    };
    const auto is_shift_within = [](const BlitAxis& axis, uint32_t size) {
        return axis.scale == 1 && axis.source >= 0 && axis.source + static_cast<double>(axis.end - axis.begin) <= size;
    };
    const bool takes_all = !has_depth(blit.format) || (given.depth && (given.stencil || !has_stencil(blit.format)));
    return is_plain(blit.from_desc, blit.from) && is_plain(blit.to_desc, blit.to) && takes_all &&
           is_shift_within(blit.x, blit.source.width) && is_shift_within(blit.y, blit.source.height);
}

Subresource first_of(const TextureView& view) {
    return {view.texture, view.first_mip, view.first_layer};
}

void copy_blit(ImmediateContext& self, const CheckedBlit& blit) {
    const Rect area = blit.area();
    const Origin at{static_cast<uint32_t>(area.x), static_cast<uint32_t>(area.y)};
    const Box box{static_cast<uint32_t>(blit.x.source), static_cast<uint32_t>(blit.y.source), 0, area.width,
                  area.height};
    self.copy_region(first_of(blit.to), at, first_of(blit.from), box);
}

/// Then it can be a pass's store action.
bool is_plain_resolve(const CheckedBlit& blit) {
    const Box room = mip_box(blit.to_desc, blit.to.first_mip);
    const Rect whole{0, 0, blit.source.width, blit.source.height};
    const bool in_place = blit.x.scale == 1 && blit.y.scale == 1 && blit.x.source == 0 && blit.y.source == 0 &&
                          blit.area() == whole && room.width == whole.width && room.height == whole.height;
    const bool as_stored = blit.format == blit.from_desc.format && blit.format == blit.to_desc.format &&
                           (blit.to.format == Format::none || blit.to.format == blit.format) &&
                           blit.from.swizzle == Swizzle{};
    return blit.from_desc.samples > 1 && blit.to_desc.samples == 1 && blit.to_desc.type == TextureType::texture_2d &&
           !has_depth(blit.format) && scalar_of(blit.format) == ScalarType::float32 && in_place && as_stored;
}

/// The box with its sizes filled in, if the CPU can reach that much stencil.
std::optional<Box> check_stencil(Validator& check, const Subresource& subresource, const Box& box) {
    const TextureRecord* texture = check.find(subresource.texture);
    if (!texture || !check.subresource(*texture, subresource) || !check.single_sample(*texture)) return {};
    if (!has_stencil(texture->desc.format))
        return check.fail(ErrorCode::format_mismatch, "{} has no stencil", name_of(*texture));
    if (texture->desc.memory != Memory::gpu)
        return check.fail(ErrorCode::wrong_usage, "{} holds only depth; create it with Memory::gpu", name_of(*texture));
    return check.box(*texture, subresource.mip, box);
}

TextureView view_of(const Subresource& part) {
    return TextureView(part.texture).mip(part.mip).layer(part.layer);
}

void read_stencil_bytes(ImmediateContext& self, const Subresource& subresource, std::vector<std::byte>& bytes) {
    const std::optional<Box> box = check_stencil(self.check, subresource, {});
    if (!box) return;
    const ScratchTexture texels(
        self, {.format = Format::r8_uint, .width = box->width, .height = box->height, .target = true});
    const bool is_1d = self.check.find(subresource.texture)->desc.type == TextureType::texture_1d;
    const std::string hlsl =
        fmt::format("{}<uint4> source; uint main(float4 at : SV_Position) : SV_Target {{ return source[at.{}].g; }}",
                    is_1d ? "Texture1D" : "Texture2D", is_1d ? "x" : "xy");
    const Shader shader = self.own_shaders.find(Stage::pixel, hlsl, "read stencil");
    if (!texels.handle || !shader) return;
    OwnDraws own(self);
    TextureView stencil = view_of(subresource);
    stencil.stencil = true;
    self.set_texture(Stage::pixel, 0, stencil);
    self.set_target(texels.handle);
    own.cover(shader);
    const Mapping mapping = self.map(texels.handle, Map::read);
    bytes.assign(mapping.data(), mapping.data() + mapping.size());
}

}  // namespace
}  // namespace context

void Context::blit(const Blit& blit) {
    auto& self = context::ImmediateContext::of(*this).enter("blit");
    const std::optional<context::CheckedBlit> checked = context::check_blit(self, blit);
    if (!checked) return;
    const TextureView &to = checked->to, &from = checked->from;
    if (context::is_plain_resolve(*checked)) return resolve(context::first_of(to), context::first_of(from));
    const bool shares_layer = to.first_layer == from.first_layer || checked->to_desc.type == TextureType::texture_3d;
    if (to.texture == from.texture && to.first_mip == from.first_mip && shares_layer)
        return context::blit_through_copy(self, *checked, blit);
    if (context::is_plain_copy(*checked, blit)) return context::copy_blit(self, *checked);
    context::draw_blit_parts(self, *checked, blit);
}

void Context::update_stencil(const Subresource& subresource, const TextureData& data, const Box& box) {
    auto& self = context::ImmediateContext::of(*this).enter("update_stencil");
    const std::optional<Box> place = box.empty() ? std::nullopt : context::check_stencil(self.check, subresource, box);
    if (!place) return;
    const TextureDesc desc{
        .format = Format::r8_uint, .width = place->width, .height = place->height, .subresources = {&data, 1}};
    const context::ScratchTexture texels(self, desc);
    if (!texels.handle) return;
    const auto axis = [](int64_t at, int64_t size) { return context::BlitAxis(at, at + size, 0, size, 0, at + size); };
    const context::CheckedBlit copy{.to = context::view_of(subresource),
                                    .from = texels.handle,
                                    .from_desc = desc,
                                    .format = desc.format,
                                    .source = mip_box(desc, 0),
                                    .x = axis(place->x, place->width),
                                    .y = axis(place->y, place->height)};
    context::draw_blit(self, copy, context::BlitPart::stencil);
}

Result<std::vector<std::byte>> Context::read_stencil(const Subresource& subresource) {
    auto& self = context::ImmediateContext::of(*this).enter("read_stencil");
    std::vector<std::byte> bytes;
    if (const auto error = self.check.capture([&] { context::read_stencil_bytes(self, subresource, bytes); }))
        return *error;
    return bytes;
}

}  // namespace planish
