#include "shader_test/vkd3d_directives.h"

#include <algorithm>

namespace planish::shader_test {
namespace {

template <typename T>
using Row = std::pair<std::string_view, T>;

constexpr uint32_t max_uniform_words = 4096 * 4;

// Where one phrase begins another, the longer comes first.
constexpr Row<Compare> comparisons[] = {
    {"less equal", Compare::less_equal}, {"greater equal", Compare::greater_equal},
    {"not equal", Compare::not_equal},   {"less", Compare::less},
    {"greater", Compare::greater},       {"equal", Compare::equal},
    {"never", Compare::never},           {"always", Compare::always},
};

constexpr Row<Address> address_modes[] = {
    {"mirror_once", Address::mirror_once},
    {"mirror-once", Address::mirror_once},
    {"mirror", Address::mirror},
    {"wrap", Address::wrap},
    {"clamp", Address::clamp},
    {"border", Address::border},
};

constexpr Row<Filter> filters[] = {{"linear", Filter::linear}, {"point", Filter::point}};

constexpr Row<Topology> topologies[] = {
    {"triangle list adj", Topology::triangles_adjacency},
    {"triangle strip adj", Topology::triangle_strip_adjacency},
    {"line list adj", Topology::lines_adjacency},
    {"line strip adj", Topology::line_strip_adjacency},
    {"triangle list", Topology::triangles},
    {"triangle strip", Topology::triangle_strip},
    {"line list", Topology::lines},
    {"line strip", Topology::line_strip},
    {"point list", Topology::points},
};

constexpr Row<Format> formats[] = {
    {"r32g32b32a32-float", Format::rgba32_float},
    {"r32g32b32a32-sint", Format::rgba32_sint},
    {"r32g32b32a32-uint", Format::rgba32_uint},
    {"r32g32b32-float", Format::rgb32_float},
    {"r32g32b32-sint", Format::rgb32_sint},
    {"r32g32b32-uint", Format::rgb32_uint},
    {"r32g32-float", Format::rg32_float},
    {"r32g32-sint", Format::rg32_sint},
    {"r32g32-uint", Format::rg32_uint},
    {"r32-float", Format::r32_float},
    {"r32-sint", Format::r32_sint},
    {"r32-uint", Format::r32_uint},
    {"r16g16b16a16-float", Format::rgba16_float},
    {"r16g16b16a16-sint", Format::rgba16_sint},
    {"r16g16b16a16-uint", Format::rgba16_uint},
    {"r16g16b16a16-unorm", Format::rgba16_unorm},
    {"r16g16-float", Format::rg16_float},
    {"r16g16-sint", Format::rg16_sint},
    {"r16g16-uint", Format::rg16_uint},
    {"r16g16-unorm", Format::rg16_unorm},
    {"r16-float", Format::r16_float},
    {"r16-sint", Format::r16_sint},
    {"r16-uint", Format::r16_uint},
    {"r16-unorm", Format::r16_unorm},
    {"r8g8b8a8-unorm", Format::rgba8_unorm},
    {"r8g8b8a8-snorm", Format::rgba8_snorm},
    {"r8g8b8a8-sint", Format::rgba8_sint},
    {"r8g8b8a8-uint", Format::rgba8_uint},
    {"r16g16b16a16-snorm", Format::rgba16_snorm},
    {"r16g16-snorm", Format::rg16_snorm},
    {"r16-snorm", Format::r16_snorm},
    {"r8g8-unorm", Format::rg8_unorm},
    {"r8g8-snorm", Format::rg8_snorm},
    {"r8g8-sint", Format::rg8_sint},
    {"r8g8-uint", Format::rg8_uint},
    {"r8-unorm", Format::r8_unorm},
    {"r8-snorm", Format::r8_snorm},
    {"r8-sint", Format::r8_sint},
    {"r8-uint", Format::r8_uint},
    {"b8g8r8a8-unorm", Format::bgra8_unorm},
    {"r10g10b10a2-unorm", Format::rgb10a2_unorm},
    {"r10g10b10a2-uint", Format::rgb10a2_uint},
    {"r11g11b10-float", Format::rg11b10_float},
    {"r32g32b32a32-typeless", Format::rgba32_uint},
    {"r32g32-typeless", Format::rg32_uint},
    {"r32g32-int", Format::rg32_sint},
    {"d16-unorm", Format::d16_unorm},
    {"r32-typeless", Format::r32_uint},
    {"r32-float-shadow", Format::d32_float},
    {"d32-float", Format::d32_float},
};

constexpr Row<Binding> bindings[] = {
    {"rtv", Binding::target},    {"render target", Binding::target},  {"dsv", Binding::depth},
    {"srv", Binding::read_only}, {"texture", Binding::read_only},     {"uav", Binding::read_write},
    {"vb", Binding::vertices},   {"buffer uav", Binding::read_write}, {"vertex buffer", Binding::vertices},
};

constexpr Row<NumberType> probe_types[] = {
    {"rgba", NumberType::f32}, {"rgb", NumberType::f32},   {"rg", NumberType::f32},    {"r", NumberType::f32},
    {"f32", NumberType::f32},  {"i32", NumberType::i32},   {"u32", NumberType::u32},   {"f64", NumberType::f64},
    {"i64", NumberType::i64},  {"u64", NumberType::u64},   {"rgbai", NumberType::i32}, {"rgi", NumberType::i32},
    {"ri", NumberType::i32},   {"rui", NumberType::u32},   {"rgui", NumberType::u32},  {"rgbaui", NumberType::u32},
    {"rd", NumberType::f64},   {"rgd", NumberType::f64},   {"ri64", NumberType::i64},  {"rgi64", NumberType::i64},
    {"ru64", NumberType::u64}, {"rgu64", NumberType::u64},
};

constexpr Row<NumberType> uniform_types[] = {
    {"float", NumberType::f32},  {"int", NumberType::i32},     {"uint", NumberType::u32},     {"bool", NumberType::u32},
    {"double", NumberType::f64}, {"int64_t", NumberType::i64}, {"uint64_t", NumberType::u64},
};

constexpr Row<BufferKind> buffer_kinds[] = {
    {"buffer", BufferKind::typed}, {"raw_buffer", BufferKind::raw}, {"counter_buffer", BufferKind::counter}};

/// A texture's shape, and the numbers that follow it: samples, width, height, depth, layers.
struct SizeForm {
    TextureShape shape;
    std::string_view fields;
};

constexpr Row<SizeForm> size_forms[] = {
    {"1d", {TextureShape::texture_1d, "w"}},
    {"1darray", {TextureShape::texture_1d_array, "wl"}},
    {"2d", {TextureShape::texture_2d, "wh"}},
    {"2darray", {TextureShape::texture_2d_array, "whl"}},
    {"2dms", {TextureShape::texture_2d_multisample, "swh"}},
    {"2dmsarray", {TextureShape::texture_2d_multisample_array, "swhl"}},
    {"3d", {TextureShape::texture_3d, "whd"}},
    {"cube", {TextureShape::cube, "w"}},
    {"cubearray", {TextureShape::cube_array, "wl"}},
};

/// State that Direct3D 11 does not have, and the setting that turns each off.
struct MissingState {
    std::string_view name;
    std::string_view off;
    SkipReason reason = skip::fixed_function;
};

constexpr MissingState missing_states[] = {
    {"alpha test", "always"},
    {"shade mode", "linear"},
    {"fog", "disable"},
    {"fog-colour"},
    {"clip-plane"},
    {"point-size"},
    {"point-sprite", "off"},
    {"bump"},
    {"depth-bounds", "", skip::depth_bounds},
};

/// Four numbers, with or without parentheses and commas.
std::array<float, 4> read_four(Scanner& in) {
    const bool bracketed = in.accept("(");
    std::array<float, 4> values{};
    for (float& value : values) {
        value = in.real();
        in.accept(",");
    }
    if (bracketed) in.expect(")");
    return values;
}

ResourceName expect_resource_name(Scanner& in) {
    const std::optional<ResourceName> name = read_resource_name(in);
    if (!name) in.fail("'rtv', 'dsv', 'srv' or 'uav'");
    return *name;
}

void read_size(Scanner& in, SetResource& resource) {
    in.expect("(");
    for (const auto& row : buffer_kinds) {
        if (!in.accept(row.first)) continue;
        resource.shape = TextureShape::none;
        resource.buffer = row.second;
        in.expect(",");
        resource.width = in.count();
        return in.expect(")");
    }
    const SizeForm form = in.at_number() ? SizeForm{TextureShape::texture_2d, "wh"} : in.choose(size_forms, "a shape");
    resource.shape = form.shape;
    for (const char field : form.fields) {
        in.accept(",");
        const uint32_t value = in.count();
        if (field == 's') resource.samples = value;
        if (field == 'w') resource.width = value;
        if (field == 'h') resource.height = value;
        if (field == 'd') resource.depth = value;
        if (field == 'l') resource.layers = value;
    }
    if (form.shape == TextureShape::cube || form.shape == TextureShape::cube_array) {
        resource.height = resource.width;
        resource.layers *= 6;
    }
    in.expect(")");
}

/// `(x)`, `(x, y)`, `(x, y, slice)` or `(left, top, right, bottom)`.
void read_probe_region(Scanner& in, Probe& probe) {
    probe.whole = in.accept("all");
    if (probe.whole) return;
    std::array<uint32_t, 4> numbers{};
    size_t count = 0;
    in.expect("(");
    do {
        numbers[count++] = in.count();
    } while (count < numbers.size() && in.accept(","));
    in.expect(")");
    probe.left = numbers[0];
    probe.top = numbers[1];
    probe.right = count == 4 ? numbers[2] : probe.left + 1;
    probe.bottom = count == 4 ? numbers[3] : probe.top + 1;
    probe.slice = count == 3 ? numbers[2] : 0;
    if (probe.right <= probe.left || probe.bottom <= probe.top) throw SyntaxError("the probe's rectangle is empty");
}

Probe read_probe(Scanner& in) {
    Probe probe{.name = read_resource_name(in).value_or(ResourceName{})};
    read_probe_region(in, probe);
    probe.type = in.choose(probe_types, "a type such as 'f32'");
    in.expect("(");
    do {
        probe.expected.push_back(in.number(probe.type));
    } while (probe.expected.size() < 4 && in.accept(","));
    // vkd3d's own reader stops at the last number, so its files have stray and missing punctuation here.
    if (!in.at_end()) in.expect(")");
    while (in.accept(")") || in.accept(",")) continue;
    if (!in.at_end()) probe.tolerance = in.number(NumberType::u64);
    return probe;
}

SetUniform read_uniform(Scanner& in) {
    SetUniform uniform{.offset = in.count()};
    if (uniform.offset > max_uniform_words - 8) throw SyntaxError("the offset is past the end of a constant buffer");
    std::string_view name = in.word();
    int components = 1;
    if (!name.empty() && name.back() >= '1' && name.back() <= '4') {
        components = name.back() - '0';
        name.remove_suffix(1);
    }
    const NumberType type = Scanner(name).choose(uniform_types, "a type such as 'float4'");
    for (int i = 0; i < components; ++i) {
        const uint64_t bits = i > 0 && in.at_end() ? 0 : in.number(type);
        in.accept(",");
        uniform.words.push_back(static_cast<uint32_t>(bits));
        if (size_of(type) == 8) uniform.words.push_back(static_cast<uint32_t>(bits >> 32));
    }
    // Values beyond the type's length have no effect.
    while (in.at_number()) in.word();
    return uniform;
}

Draw read_draw(Scanner& in) {
    Draw draw;
    if (in.at_number()) {
        in.count();
        in.expect("control point patch list");
        draw.skip = skip::tessellation;
    } else {
        draw.topology = in.choose(topologies, "'quad' or a topology");
    }
    draw.vertices = in.count();
    if (!in.at_end()) draw.instances = in.count();
    return draw;
}

Clear read_clear(Scanner& in) {
    Clear clear{.name = expect_resource_name(in)};
    if (clear.name.binding == Binding::depth) {
        clear.value[0] = in.real();
    } else {
        std::ranges::copy(read_four(in), clear.value.begin());
    }
    return clear;
}

Action read_direct3d11_directive(Scanner& in) {
    if (in.accept("probe")) return read_probe(in);
    if (in.accept("uniform")) return read_uniform(in);
    if (in.accept("draw")) return read_draw(in);
    if (in.accept("dispatch")) return Dispatch{{in.count(), in.count(), in.count()}};
    if (in.accept("clear")) return read_clear(in);
    if (in.accept("copy")) return Copy{expect_resource_name(in), expect_resource_name(in)};
    if (in.accept("depth bias") || in.accept("depth-bias")) {
        RasterState state{.depth_bias = in.real()};
        if (!in.at_end()) state.slope_scaled_depth_bias = in.real();
        if (!in.at_end()) state.depth_bias_clamp = in.real();
        return SetRaster{state};
    }
    if (in.accept("depth none") || in.accept("depth off") || in.accept("depth disable"))
        return SetDepthTest{Compare::none};
    if (in.accept("depth")) return SetDepthTest{in.choose(comparisons, "a comparison")};
    if (in.accept("sample mask") || in.accept("sample-mask")) {
        return SetSampleMask{static_cast<uint32_t>(in.number(NumberType::u32))};
    }
    if (in.accept("viewport")) {
        const uint32_t index = in.count();
        if (index >= max_viewports) throw SyntaxError("there are only 16 viewports");
        const std::array<float, 4> box = read_four(in);
        return SetViewport{index, {box[0], box[1], box[2], box[3]}};
    }
    in.fail("a directive such as 'draw' or 'probe'");
}

}  // namespace

Action read_test_directive(Scanner& in) {
    for (const MissingState& state : missing_states) {
        if (!in.accept(state.name)) continue;
        return SetMissingState{state.name, !state.off.empty() && in.accept(state.off) ? "" : state.reason};
    }
    Action action = read_direct3d11_directive(in);
    in.expect_end();
    return action;
}

std::optional<ResourceName> read_resource_name(Scanner& in) {
    for (const auto& row : bindings) {
        if (in.accept(row.first)) return ResourceName{row.second, row.second == Binding::depth ? 0 : in.count()};
    }
    return {};
}

void read_resource_line(Scanner& in, SetResource& resource) {
    if (in.accept("format")) {
        if (!in.accept("unknown")) resource.format = in.choose(formats, "a format");
    } else if (in.accept("size")) {
        read_size(in, resource);
    } else if (in.accept("stride")) {
        resource.stride = in.count();
    } else if (in.accept("levels")) {
        resource.levels = in.count();
    } else {
        if (!in.at_number()) in.fail("'format', 'size', 'stride', 'levels' or numbers");
        while (!in.at_end()) {
            resource.words.push_back(in.data_word());
            in.accept(",");
        }
    }
    in.expect_end();
}

void read_sampler_line(Scanner& in, SamplerDesc& sampler) {
    if (in.accept("filter")) {
        for (Filter* filter : {&sampler.min, &sampler.mag, &sampler.mip}) *filter = in.choose(filters, "a filter");
    } else if (in.accept("address")) {
        for (Address* mode : {&sampler.u, &sampler.v, &sampler.w}) *mode = in.choose(address_modes, "an address mode");
    } else if (in.accept("comparison")) {
        sampler.compare = in.choose(comparisons, "a comparison");
    } else if (in.accept("border")) {
        sampler.border = read_four(in);
    } else {
        in.fail("'filter', 'address', 'comparison' or 'border'");
    }
    in.expect_end();
}

VertexAttribute read_layout_line(Scanner& in) {
    VertexAttribute attribute{.slot = in.count()};
    attribute.format = in.choose(formats, "a format");
    attribute.semantic = in.word();
    if (attribute.semantic.empty()) in.fail("a semantic");
    if (in.at_number()) attribute.index = in.count();
    if (in.accept("instance")) attribute.instance_step = in.at_end() ? 1 : in.count();
    in.expect_end();
    return attribute;
}

}  // namespace planish::shader_test
