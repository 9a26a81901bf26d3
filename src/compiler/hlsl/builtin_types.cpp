#include "compiler/hlsl/builtin_types.h"

#include "base/text.h"
#include "compiler/syntax/name_index.h"

namespace planish::compiler::hlsl {
namespace {

constexpr ObjectClass classes[] = {
    {"SamplerState", ObjectKind::sampler},
    {"sampler", ObjectKind::sampler},
    {"sampler1D", ObjectKind::sampler, TextureShape::texture_1d},
    {"sampler2D", ObjectKind::sampler, TextureShape::texture_2d},
    {"sampler3D", ObjectKind::sampler, TextureShape::texture_3d},
    {"samplerCUBE", ObjectKind::sampler, TextureShape::cube},
    {"SamplerComparisonState", ObjectKind::comparison_sampler},

    {"texture", ObjectKind::texture},
    {"Texture1D", ObjectKind::texture, TextureShape::texture_1d},
    {"Texture1DArray", ObjectKind::texture, TextureShape::texture_1d_array},
    {"Texture2D", ObjectKind::texture, TextureShape::texture_2d},
    {"Texture2DArray", ObjectKind::texture, TextureShape::texture_2d_array},
    {"Texture2DMS", ObjectKind::texture, TextureShape::texture_2d_multisample},
    {"Texture2DMSArray", ObjectKind::texture, TextureShape::texture_2d_multisample_array},
    {"Texture3D", ObjectKind::texture, TextureShape::texture_3d},
    {"TextureCube", ObjectKind::texture, TextureShape::cube},
    {"TextureCubeArray", ObjectKind::texture, TextureShape::cube_array},
    {"Buffer", ObjectKind::typed_buffer},
    {"StructuredBuffer", ObjectKind::structured_buffer},
    {"ByteAddressBuffer", ObjectKind::raw_buffer},
    {"ConstantBuffer", ObjectKind::constant_buffer},
    {"TextureBuffer", ObjectKind::constant_buffer},

    {"RWTexture1D", ObjectKind::texture, TextureShape::texture_1d, Access::write},
    {"RWTexture1DArray", ObjectKind::texture, TextureShape::texture_1d_array, Access::write},
    {"RWTexture2D", ObjectKind::texture, TextureShape::texture_2d, Access::write},
    {"RWTexture2DArray", ObjectKind::texture, TextureShape::texture_2d_array, Access::write},
    {"RWTexture3D", ObjectKind::texture, TextureShape::texture_3d, Access::write},
    {"RWBuffer", ObjectKind::typed_buffer, TextureShape::none, Access::write},
    {"RWStructuredBuffer", ObjectKind::structured_buffer, TextureShape::none, Access::write},
    {"RWByteAddressBuffer", ObjectKind::raw_buffer, TextureShape::none, Access::write},
    {"AppendStructuredBuffer", ObjectKind::append_buffer, TextureShape::none, Access::write},
    {"ConsumeStructuredBuffer", ObjectKind::consume_buffer, TextureShape::none, Access::write},

    {"RasterizerOrderedTexture1D", ObjectKind::texture, TextureShape::texture_1d, Access::ordered},
    {"RasterizerOrderedTexture1DArray", ObjectKind::texture, TextureShape::texture_1d_array, Access::ordered},
    {"RasterizerOrderedTexture2D", ObjectKind::texture, TextureShape::texture_2d, Access::ordered},
    {"RasterizerOrderedTexture2DArray", ObjectKind::texture, TextureShape::texture_2d_array, Access::ordered},
    {"RasterizerOrderedTexture3D", ObjectKind::texture, TextureShape::texture_3d, Access::ordered},
    {"RasterizerOrderedBuffer", ObjectKind::typed_buffer, TextureShape::none, Access::ordered},
    {"RasterizerOrderedStructuredBuffer", ObjectKind::structured_buffer, TextureShape::none, Access::ordered},
    {"RasterizerOrderedByteAddressBuffer", ObjectKind::raw_buffer, TextureShape::none, Access::ordered},

    {"BlendState", ObjectKind::state},
    {"DepthStencilState", ObjectKind::state},
    {"RasterizerState", ObjectKind::state},
    {"RenderTargetView", ObjectKind::view},
    {"DepthStencilView", ObjectKind::view},
    {"VertexShader", ObjectKind::shader},
    {"PixelShader", ObjectKind::shader},
    {"ComputeShader", ObjectKind::shader},
    {"GeometryShader", ObjectKind::shader},
    {"HullShader", ObjectKind::shader},
    {"DomainShader", ObjectKind::shader},
    {"string", ObjectKind::string},
    {"NULL", ObjectKind::null},

    {"InputPatch", ObjectKind::patch},
    {"OutputPatch", ObjectKind::patch},
    {"PointStream", ObjectKind::stream},
    {"LineStream", ObjectKind::stream},
    {"TriangleStream", ObjectKind::stream},
};

struct Alias {
    std::string_view text;
    std::string_view usual;
    bool libobs_only = false;
};

constexpr Alias class_aliases[] = {
    {"sampler_state", "SamplerState"}, {"String", "string"},
    {"texture1D", "Texture1D"},        {"texture2D", "Texture2D"},
    {"texture3D", "Texture3D"},        {"textureCUBE", "TextureCube"},
    {"texture2d", "Texture2D", true},  {"texture_rect", "Texture2D", true},
    {"texture3d", "Texture3D", true},  {"texture_cube", "TextureCube", true},
};

constexpr NameIndex class_index(classes);
constexpr NameIndex alias_index(class_aliases);

}  // namespace

const Type* find_numeric_type(std::string_view name) {
    if (name == "void") return void_type();
    const auto take_extent = [&]() -> uint32_t {
        if (name.empty() || name.back() < '1' || name.back() > '4') return 0;
        const uint32_t extent = name.back() - '0';
        name.remove_suffix(1);
        return extent;
    };
    const uint32_t columns = take_extent();
    uint32_t rows = 0;
    if (columns && name.ends_with('x')) {
        name.remove_suffix(1);
        rows = take_extent();
        if (!rows) return nullptr;
    }
    if (name == "dword") name = "uint";
    for (auto i = static_cast<int>(Scalar::float64); i >= 0; --i) {
        const auto scalar = static_cast<Scalar>(i);
        if (name != to_string(scalar)) continue;
        return rows ? matrix_type(scalar, rows, columns) : columns ? vector_type(scalar, columns) : scalar_type(scalar);
    }
    return nullptr;
}

const ObjectClass* find_object_class(std::string_view name) {
    const Alias* alias = alias_index.find(name);
    return class_index.find(alias ? alias->usual : name);
}

bool is_reserved_class(std::string_view name) {
    const Alias* alias = alias_index.find(name);
    return alias ? !alias->libobs_only : class_index.find(name) && name != "ConstantBuffer" && name != "TextureBuffer";
}

std::string_view usual_spelling(std::string_view name) {
    for (const std::string_view usual :
         {"dword", "float", "vector", "matrix", "string", "texture", "PixelShader", "VertexShader"}) {
        if (equal_ignoring_case(name, usual)) return usual;
    }
    return {};
}

std::span<const ObjectClass> object_classes() {
    return classes;
}

}  // namespace planish::compiler::hlsl
