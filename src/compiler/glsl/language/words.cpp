#include "compiler/glsl/language/words.h"

#include <algorithm>

#include "compiler/syntax/name_index.h"

namespace planish::compiler::glsl {
namespace {

constexpr Word keyword(std::string_view text, Key key, Need need = Need::nothing, uint16_t desktop = 0,
                       uint16_t es = 0) {
    return {text, key, need, Need::nothing, desktop, es};
}

constexpr Word reserved(std::string_view text, uint16_t desktop = 110, uint16_t es = 100) {
    return keyword(text, Key::reserved, Need::never, desktop, es);
}

constexpr Word qualifying(std::string_view text, Modifiers bits, Need need = Need::nothing, uint16_t desktop = 0,
                          uint16_t es = 0) {
    return {text, Key::qualifier, need, Need::nothing, desktop, es, bits};
}

constexpr Word numeric(std::string_view text, Scalar scalar, uint8_t rows, uint8_t columns = 1,
                       Need need = Need::nothing) {
    return {text, Key::numeric_type, need, Need::nothing, 0, 0, 0, scalar, columns, rows};
}

constexpr Word doubles(std::string_view text, uint16_t desktop = 110, uint16_t es = 100) {
    return keyword(text, Key::double_type, Need::glsl400, desktop, es);
}

/// The name tells all but the shape.
constexpr Word opaque(std::string_view text, TextureShape shape, Need need, Need also = Need::nothing,
                      uint16_t desktop = 0, uint16_t es = 0) {
    const auto has = [&](std::string_view part) { return text.find(part) != text.npos; };
    const bool is_signed = text[0] == 'i' && text[1] != 'm';
    Word word{text, Key::opaque_type, need, also, desktop, es};
    word.scalar = text[0] == 'u' ? Scalar::uint32 : is_signed ? Scalar::int32 : Scalar::float32;
    word.object = {.text = text,
                   .kind = shape == TextureShape::none ? ObjectKind::typed_buffer : ObjectKind::texture,
                   .shape = shape,
                   .access = has("image") ? Access::write : Access::read,
                   .has_sampler = has("sampler"),
                   .compares = has("Shadow"),
                   .in_texels = has("Rect")};
    return word;
}

constexpr Word lone_sampler(std::string_view text, ObjectKind kind) {
    Word word = keyword(text, Key::opaque_type, Need::vulkan);
    word.object = {text, kind};
    return word;
}

// One shape's samplers of integers, its images, and Vulkan's textures without a sampler.
#define PLANISH_SHAPE(suffix, shape, integer_need, image_need, reserved_es)                            \
    opaque("isampler" suffix, shape, integer_need, Need::integers, 0, reserved_es),                    \
        opaque("usampler" suffix, shape, integer_need, Need::integers, 0, reserved_es),                \
        opaque("image" suffix, shape, image_need, Need::images, 130, 300),                             \
        opaque("iimage" suffix, shape, image_need, Need::images, 130, 300),                            \
        opaque("uimage" suffix, shape, image_need, Need::images, 130, 300),                            \
        opaque("texture" suffix, shape, Need::vulkan), opaque("itexture" suffix, shape, Need::vulkan), \
        opaque("utexture" suffix, shape, Need::vulkan)

using TS = TextureShape;

// clang-format off
constexpr Word word_table[] = {
    keyword("break", Key::break_), keyword("continue", Key::continue_), keyword("discard", Key::discard),
    keyword("do", Key::do_), keyword("else", Key::else_), keyword("false", Key::false_), keyword("for", Key::for_),
    keyword("if", Key::if_), keyword("return", Key::return_), keyword("struct", Key::struct_),
    keyword("true", Key::true_), keyword("void", Key::void_), keyword("while", Key::while_),
    keyword("switch", Key::switch_, Need::glsl130, 110, 100), keyword("default", Key::default_, Need::glsl130, 110, 100),
    keyword("case", Key::case_, Need::glsl130), keyword("precision", Key::precision, Need::precision, 120),
    keyword("subroutine", Key::subroutine, Need::glsl400, 0, 300),
    keyword("unsigned", Key::unsigned_, Need::gpu_shader4, 110, 100),
    keyword("terminateInvocation", Key::discard, Need::terminate), keyword("demote", Key::demote, Need::demote),
    keyword("atomic_uint", Key::counter_type, Need::counters, 0, 300),

    qualifying("const", qualifier::const_), qualifying("uniform", qualifier::uniform), qualifying("in", qualifier::in),
    qualifying("out", qualifier::out), qualifying("inout", qualifier::in | qualifier::out),
    qualifying("attribute", qualifier::attribute, Need::old_qualifiers, 0, 300),
    qualifying("varying", qualifier::varying, Need::old_qualifiers, 0, 300),
    qualifying("buffer", qualifier::buffer, Need::storage), qualifying("shared", qualifier::shared, Need::compute),
    qualifying("layout", qualifier::layout, Need::layout),
    qualifying("invariant", qualifier::invariant, Need::essl100), qualifying("precise", qualifier::precise, Need::gpu_shader5),
    qualifying("centroid", qualifier::centroid, Need::centroid),
    qualifying("sample", qualifier::sample, Need::sample_interpolation, 0, 300),
    qualifying("patch", qualifier::patch, Need::tessellation, 0, 300),
    qualifying("smooth", qualifier::smooth, Need::glsl130), qualifying("flat", qualifier::flat, Need::integers, 0, 100),
    qualifying("noperspective", qualifier::noperspective, Need::noperspective, 0, 300),
    qualifying("coherent", qualifier::coherent, Need::memory_qualifiers, 0, 300),
    qualifying("volatile", qualifier::volatile_, Need::memory_qualifiers, 110, 100),
    qualifying("restrict", qualifier::restrict_, Need::memory_qualifiers, 0, 300),
    qualifying("readonly", qualifier::readonly, Need::memory_qualifiers, 0, 300),
    qualifying("writeonly", qualifier::writeonly, Need::memory_qualifiers, 0, 300),
    qualifying("lowp", qualifier::lowp, Need::precision, 120), qualifying("mediump", qualifier::mediump, Need::precision, 120),
    qualifying("highp", qualifier::highp, Need::precision, 120),
    qualifying("nonuniformEXT", qualifier::nonuniform, Need::vulkan),

    numeric("float", Scalar::float32, 1), numeric("vec2", Scalar::float32, 2), numeric("vec3", Scalar::float32, 3),
    numeric("vec4", Scalar::float32, 4),
    numeric("int", Scalar::int32, 1), numeric("ivec2", Scalar::int32, 2), numeric("ivec3", Scalar::int32, 3),
    numeric("ivec4", Scalar::int32, 4),
    numeric("bool", Scalar::boolean, 1), numeric("bvec2", Scalar::boolean, 2), numeric("bvec3", Scalar::boolean, 3),
    numeric("bvec4", Scalar::boolean, 4),
    numeric("uint", Scalar::uint32, 1, 1, Need::glsl130), numeric("uvec2", Scalar::uint32, 2, 1, Need::integers),
    numeric("uvec3", Scalar::uint32, 3, 1, Need::integers), numeric("uvec4", Scalar::uint32, 4, 1, Need::integers),
    numeric("mat2", Scalar::float32, 2, 2), numeric("mat3", Scalar::float32, 3, 3), numeric("mat4", Scalar::float32, 4, 4),
    numeric("mat2x2", Scalar::float32, 2, 2, Need::glsl120), numeric("mat2x3", Scalar::float32, 3, 2, Need::glsl120),
    numeric("mat2x4", Scalar::float32, 4, 2, Need::glsl120), numeric("mat3x2", Scalar::float32, 2, 3, Need::glsl120),
    numeric("mat3x3", Scalar::float32, 3, 3, Need::glsl120), numeric("mat3x4", Scalar::float32, 4, 3, Need::glsl120),
    numeric("mat4x2", Scalar::float32, 2, 4, Need::glsl120), numeric("mat4x3", Scalar::float32, 3, 4, Need::glsl120),
    numeric("mat4x4", Scalar::float32, 4, 4, Need::glsl120),
    doubles("double"), doubles("dvec2"), doubles("dvec3"), doubles("dvec4"), doubles("dmat2", 0, 0), doubles("dmat3", 0, 0),
    doubles("dmat4", 0, 0), doubles("dmat2x2", 0, 0), doubles("dmat2x3", 0, 0), doubles("dmat2x4", 0, 0),
    doubles("dmat3x2", 0, 0), doubles("dmat3x3", 0, 0), doubles("dmat3x4", 0, 0), doubles("dmat4x2", 0, 0),
    doubles("dmat4x3", 0, 0), doubles("dmat4x4", 0, 0),

    opaque("sampler1D", TS::texture_1d, Need::desktop, Need::nothing, 0, 100),
    opaque("sampler2D", TS::texture_2d, Need::nothing),
    opaque("sampler3D", TS::texture_3d, Need::texture_3d, Need::nothing, 0, 100),
    opaque("samplerCube", TS::cube, Need::nothing),
    opaque("sampler2DRect", TS::texture_2d, Need::rectangles, Need::nothing, 0, 100),
    opaque("sampler1DArray", TS::texture_1d_array, Need::texture_1d_arrays, Need::nothing, 0, 300),
    opaque("sampler2DArray", TS::texture_2d_array, Need::texture_arrays),
    opaque("samplerCubeArray", TS::cube_array, Need::cube_arrays),
    opaque("samplerBuffer", TS::none, Need::texture_buffers, Need::nothing, 130, 300),
    opaque("sampler2DMS", TS::texture_2d_multisample, Need::multisample, Need::nothing, 0, 300),
    opaque("sampler2DMSArray", TS::texture_2d_multisample_array, Need::multisample_arrays, Need::nothing, 0, 300),
    opaque("samplerExternalOES", TS::texture_2d, Need::external),
    opaque("sampler1DShadow", TS::texture_1d, Need::desktop, Need::nothing, 0, 100),
    opaque("sampler2DShadow", TS::texture_2d, Need::shadow_samplers, Need::nothing, 0, 100),
    opaque("samplerCubeShadow", TS::cube, Need::integers),
    opaque("sampler2DRectShadow", TS::texture_2d, Need::rectangles, Need::nothing, 0, 100),
    opaque("sampler1DArrayShadow", TS::texture_1d_array, Need::texture_1d_arrays, Need::nothing, 0, 300),
    opaque("sampler2DArrayShadow", TS::texture_2d_array, Need::texture_arrays),
    opaque("samplerCubeArrayShadow", TS::cube_array, Need::cube_arrays),
    PLANISH_SHAPE("1D", TS::texture_1d, Need::desktop, Need::desktop, 300),
    PLANISH_SHAPE("2D", TS::texture_2d, Need::nothing, Need::nothing, 0),
    PLANISH_SHAPE("3D", TS::texture_3d, Need::nothing, Need::nothing, 0),
    PLANISH_SHAPE("Cube", TS::cube, Need::nothing, Need::nothing, 0),
    PLANISH_SHAPE("2DRect", TS::texture_2d, Need::integer_rectangles, Need::desktop, 300),
    PLANISH_SHAPE("1DArray", TS::texture_1d_array, Need::desktop, Need::desktop, 300),
    PLANISH_SHAPE("2DArray", TS::texture_2d_array, Need::nothing, Need::nothing, 0),
    PLANISH_SHAPE("CubeArray", TS::cube_array, Need::cube_arrays, Need::cube_array_images, 0),
    PLANISH_SHAPE("Buffer", TS::none, Need::texture_buffers, Need::buffer_images, 300),
    PLANISH_SHAPE("2DMS", TS::texture_2d_multisample, Need::multisample, Need::desktop, 300),
    PLANISH_SHAPE("2DMSArray", TS::texture_2d_multisample_array, Need::multisample_arrays, Need::desktop, 300),
    lone_sampler("sampler", ObjectKind::sampler), lone_sampler("samplerShadow", ObjectKind::comparison_sampler),

    reserved("asm"), reserved("class"), reserved("union"), reserved("enum"), reserved("typedef"), reserved("template"),
    reserved("this"), reserved("goto"), reserved("inline"), reserved("noinline"), reserved("public"), reserved("static"),
    reserved("extern"), reserved("external"), reserved("interface"), reserved("long"), reserved("short"), reserved("half"),
    reserved("fixed"), reserved("input"), reserved("output"), reserved("hvec2"), reserved("hvec3"), reserved("hvec4"),
    reserved("fvec2"), reserved("fvec3"), reserved("fvec4"), reserved("sampler3DRect"), reserved("sizeof"), reserved("cast"),
    reserved("namespace"), reserved("using"), reserved("packed"), reserved("superp", 130, 100),
    reserved("common", 130, 300), reserved("partition", 130, 300), reserved("active", 130, 300), reserved("filter", 130, 300),
    reserved("image1DShadow", 130, 300), reserved("image2DShadow", 130, 300), reserved("image1DArrayShadow", 130, 300),
    reserved("image2DArrayShadow", 130, 300), reserved("resource", 420, 300), reserved("row_major", 130, 0),
};

constexpr LayoutWord flag(std::string_view text, LayoutId id, Need need, auto value) {
    return {text, id, need, static_cast<int32_t>(value)};
}

constexpr LayoutWord texel_format(std::string_view text, Need need = Need::desktop_images) {
    const Scalar scalar = text.ends_with("ui") ? Scalar::uint32 : text.ends_with('i') ? Scalar::int32 : Scalar::float32;
    return flag(text, LayoutId::format, need, static_cast<uint32_t>(scalar) + (hash_name(text) & 0x7FFFFF00));
}

/// It only permits an equation, which the API chooses.
constexpr LayoutWord blending(std::string_view text) {
    return flag(text, LayoutId::blend_support, Need::advanced_blending, 1);
}

constexpr LayoutWord layout_table[] = {
    {"location", LayoutId::location}, {"component", LayoutId::component, Need::enhanced_layouts},
    {"index", LayoutId::index, Need::dual_source}, {"binding", LayoutId::binding, Need::binding},
    {"offset", LayoutId::offset}, {"align", LayoutId::align, Need::enhanced_layouts},
    {"set", LayoutId::set, Need::vulkan}, {"constant_id", LayoutId::constant_id, Need::vulkan},
    flag("push_constant", LayoutId::push_constant, Need::vulkan, 1),
    flag("shared", LayoutId::packing, Need::uniform_blocks, BlockPacking::shared),
    flag("packed", LayoutId::packing, Need::uniform_blocks, BlockPacking::packed),
    flag("std140", LayoutId::packing, Need::uniform_blocks, BlockPacking::std140),
    flag("std430", LayoutId::packing, Need::storage, BlockPacking::std430),
    flag("scalar", LayoutId::packing, Need::scalar_layout, BlockPacking::scalar),
    flag("row_major", LayoutId::majority, Need::uniform_blocks, Majority::row),
    flag("column_major", LayoutId::majority, Need::uniform_blocks, Majority::column),
    flag("origin_upper_left", LayoutId::origin_upper_left, Need::window_origin, 1),
    flag("pixel_center_integer", LayoutId::pixel_center_integer, Need::window_origin, 1),
    flag("depth_any", LayoutId::depth, Need::conservative_depth, DepthLayout::any),
    flag("depth_greater", LayoutId::depth, Need::conservative_depth, DepthLayout::greater),
    flag("depth_less", LayoutId::depth, Need::conservative_depth, DepthLayout::less),
    flag("depth_unchanged", LayoutId::depth, Need::conservative_depth, DepthLayout::unchanged),
    flag("early_fragment_tests", LayoutId::early_fragment_tests, Need::images, 1),
    {"local_size_x", LayoutId::local_size_x, Need::compute}, {"local_size_y", LayoutId::local_size_y, Need::compute},
    {"local_size_z", LayoutId::local_size_z, Need::compute}, {"local_size_x_id", LayoutId::local_size_x_id, Need::vulkan},
    {"local_size_y_id", LayoutId::local_size_y_id, Need::vulkan}, {"local_size_z_id", LayoutId::local_size_z_id, Need::vulkan},
    flag("points", LayoutId::primitive, Need::geometry, Primitive::points),
    flag("lines", LayoutId::primitive, Need::geometry, Primitive::lines),
    flag("triangles", LayoutId::primitive, Need::geometry, Primitive::triangles),
    flag("lines_adjacency", LayoutId::primitive, Need::geometry, Primitive::lines_adjacency),
    flag("triangles_adjacency", LayoutId::primitive, Need::geometry, Primitive::triangles_adjacency),
    flag("line_strip", LayoutId::primitive, Need::geometry, Primitive::line_strip),
    flag("triangle_strip", LayoutId::primitive, Need::geometry, Primitive::triangle_strip),
    {"max_vertices", LayoutId::max_vertices, Need::geometry}, {"invocations", LayoutId::invocations, Need::invocations},
    {"stream", LayoutId::stream, Need::streams}, {"xfb_buffer", LayoutId::xfb_buffer, Need::enhanced_layouts},
    {"xfb_offset", LayoutId::xfb_offset, Need::enhanced_layouts}, {"xfb_stride", LayoutId::xfb_stride, Need::enhanced_layouts},
    blending("blend_support_multiply"), blending("blend_support_screen"),
    blending("blend_support_overlay"), blending("blend_support_darken"),
    blending("blend_support_lighten"), blending("blend_support_colordodge"),
    blending("blend_support_colorburn"), blending("blend_support_hardlight"),
    blending("blend_support_softlight"), blending("blend_support_difference"),
    blending("blend_support_exclusion"), blending("blend_support_hsl_hue"),
    blending("blend_support_hsl_saturation"), blending("blend_support_hsl_color"),
    blending("blend_support_hsl_luminosity"), blending("blend_support_all_equations"),

    texel_format("rgba32f", Need::images), texel_format("rgba16f", Need::images), texel_format("r32f", Need::images),
    texel_format("rgba8", Need::images), texel_format("rgba8_snorm", Need::images), texel_format("rgba32i", Need::images),
    texel_format("rgba16i", Need::images), texel_format("rgba8i", Need::images), texel_format("r32i", Need::images),
    texel_format("rgba32ui", Need::images), texel_format("rgba16ui", Need::images), texel_format("rgba8ui", Need::images),
    texel_format("r32ui", Need::images),
    texel_format("rg32f"), texel_format("rg16f"), texel_format("r11f_g11f_b10f"), texel_format("r16f"), texel_format("rgba16"),
    texel_format("rgb10_a2"), texel_format("rg16"), texel_format("rg8"), texel_format("r16"), texel_format("r8"),
    texel_format("rgba16_snorm"), texel_format("rg16_snorm"), texel_format("rg8_snorm"), texel_format("r16_snorm"),
    texel_format("r8_snorm"), texel_format("rg32i"), texel_format("rg16i"), texel_format("rg8i"), texel_format("r16i"),
    texel_format("r8i"), texel_format("rgb10_a2ui"), texel_format("rg32ui"), texel_format("rg16ui"), texel_format("rg8ui"),
    texel_format("r16ui"), texel_format("r8ui"),
};

/// OpenGL's enumerants for the opaque types of one shape, from gl.xml. An image's for int and uint follow its own by 11
/// and 22.
struct ShapeEnumerants {
    TextureShape shape;
    bool rectangle;
    uint16_t sampler, shadow, signed_sampler, unsigned_sampler, image;
};

constexpr ShapeEnumerants shape_enumerants[] = {
    {TS::texture_1d, false, 0x8B5D, 0x8B61, 0x8DC9, 0x8DD1, 0x904C},
    {TS::texture_2d, false, 0x8B5E, 0x8B62, 0x8DCA, 0x8DD2, 0x904D},
    {TS::texture_3d, false, 0x8B5F, 0, 0x8DCB, 0x8DD3, 0x904E},
    {TS::texture_2d, true, 0x8B63, 0x8B64, 0x8DCD, 0x8DD5, 0x904F},
    {TS::cube, false, 0x8B60, 0x8DC5, 0x8DCC, 0x8DD4, 0x9050},
    {TS::none, false, 0x8DC2, 0, 0x8DD0, 0x8DD8, 0x9051},
    {TS::texture_1d_array, false, 0x8DC0, 0x8DC3, 0x8DCE, 0x8DD6, 0x9052},
    {TS::texture_2d_array, false, 0x8DC1, 0x8DC4, 0x8DCF, 0x8DD7, 0x9053},
    {TS::cube_array, false, 0x900C, 0x900D, 0x900E, 0x900F, 0x9054},
    {TS::texture_2d_multisample, false, 0x9108, 0, 0x9109, 0x910A, 0x9055},
    {TS::texture_2d_multisample_array, false, 0x910B, 0, 0x910C, 0x910D, 0x9056},
};
// clang-format on

#undef PLANISH_SHAPE

constexpr NameIndex keyword_index(word_table);
constexpr NameIndex layout_index(layout_table);

uint32_t opaque_gl_type(const Type* type) {
    constexpr uint32_t lone_sampler_type = 0x82E6, external_sampler_type = 0x8D66, images_of_one_scalar = 11;
    const ObjectClass& object = *type->object;
    if (object.is_sampler()) return lone_sampler_type;
    if (object.text == "samplerExternalOES") return external_sampler_type;
    const ShapeEnumerants& row =
        *std::find_if(std::begin(shape_enumerants), std::end(shape_enumerants),
                      [&](auto& one) { return one.shape == object.shape && one.rectangle == object.in_texels; });
    const auto scalar = static_cast<uint32_t>(machine_type(type->element->scalar));
    if (is_image(type)) return row.image + scalar * images_of_one_scalar;
    if (object.compares) return row.shadow;
    return std::array{row.sampler, row.signed_sampler, row.unsigned_sampler}[scalar];
}

}  // namespace

void classify(Name& name) {
    name.glsl_word = keyword_index.find(name.text, name.hash);
}

std::span<const Word> words() {
    return word_table;
}

const LayoutWord* find_layout_word(std::string_view text) {
    return layout_index.find(text);
}

std::span<const LayoutWord> layout_words() {
    return layout_table;
}

std::string_view qualifier_name(Modifiers qualifiers) {
    for (const Word& word : word_table) {
        if (word.qualifiers & qualifiers) return word.text;
    }
    return {};
}

const Type* numeric_type(const Word& word) {
    return word.columns > 1 ? matrix_type(word.scalar, word.columns, word.rows)
                            : scalar_or_vector(word.scalar, word.rows);
}

std::string spell(const Type* type) {
    std::string extents;
    for (; type->is(Type::Kind::array); type = type->element)
        extents += type->length ? fmt::format("[{}]", type->length) : "[]";
    if (type->object) return std::string(type->object->text) + extents;
    if (!type->numeric()) return to_string(type) + extents;
    const Word* word = std::find_if(std::begin(word_table), std::end(word_table), [&](const Word& one) {
        return one.key == Key::numeric_type && same(numeric_type(one), type);
    });
    return std::string(word->text) + extents;
}

uint32_t gl_type(const Type* type) {
    constexpr uint32_t counter_type = 0x92DB;
    // By ScalarType, the scalar and the vector of two. By columns and rows, the matrices.
    constexpr uint16_t scalars[] = {0x1406, 0x1404, 0x1405, 0x8B56}, vectors[] = {0x8B50, 0x8B53, 0x8DC6, 0x8B57};
    constexpr uint16_t matrices[3][3] = {{0x8B5A, 0x8B65, 0x8B66}, {0x8B67, 0x8B5B, 0x8B68}, {0x8B69, 0x8B6A, 0x8B5C}};
    const auto scalar = static_cast<size_t>(machine_type(type->scalar));
    switch (type->kind) {
    case Type::Kind::scalar: return scalars[scalar];
    case Type::Kind::vector: return vectors[scalar] + type->columns - 2;
    case Type::Kind::matrix: return matrices[type->rows - 2][type->columns - 2];
    case Type::Kind::object: return is_block(type) ? 0 : opaque_gl_type(type);
    default: return is_counter(type) ? counter_type : 0;
    }
}

bool matches(const Type* a, const Type* b) {
    if (same(a, b)) return true;
    if (a->kind != b->kind || a->numeric()) return false;
    if (a->object) return a->object == b->object && (!a->element || matches(a->element, b->element));
    if (a->is(Type::Kind::array)) return a->length == b->length && matches(a->element, b->element);
    return std::equal(
        a->fields.begin(), a->fields.end(), b->fields.begin(), b->fields.end(),
        [](const Field& x, const Field& y) { return x.name->text == y.name->text && matches(x.type, y.type); });
}

}  // namespace planish::compiler::glsl
