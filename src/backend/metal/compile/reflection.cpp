#include "backend/metal/compile/reflection.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/metal/compile/data_types.h"
#include "backend/metal/enums.h"

namespace planish::backend::metal {
namespace {

/// Planish's 1D textures are 2D to Metal, so MSL's own have no shape here.
TextureShape shape_of(MTLTextureType type) {
    for (auto shape = TextureShape::texture_2d; shape <= TextureShape::cube_array;
         shape = static_cast<TextureShape>(static_cast<int>(shape) + 1)) {
        if (to_metal(shape) == type) return shape;
    }
    return TextureShape::none;
}

bool is_buffer(ResourceKind kind) {
    return kind == ResourceKind::constant_buffer || kind == ResourceKind::rw_buffer;
}

/// Whether two resources want one of the context's registers, or one of Metal's indices.
bool collide(const Resource& a, const Resource& b) {
    const auto table = [](ResourceKind kind) { return kind == ResourceKind::sampler ? 0 : is_buffer(kind) ? 1 : 2; };
    return a.slot < b.slot + b.count && b.slot < a.slot + a.count &&
           (table(a.kind) == table(b.kind) || (a.written && b.written));
}

class BindingReader {
public:
    explicit BindingReader(const MetalCode& code) : code_(code) { layout_.label = code.function.name; }

    Result<> read(MTLBinding* binding) {
        Resource resource{.name = binding->name()->utf8(), .slot = static_cast<uint32_t>(binding->index())};
        // A vertex function's streams are listed too, under names that no argument can have.
        if (resource.name.starts_with("vertexBuffer.")) return {};
        switch (binding->type()) {
        case MTLBindingTypeBuffer: return read_buffer(binding->as<MTLBufferBinding>(), std::move(resource));
        case MTLBindingTypeTexture: return read_texture(binding->as<MTLTextureBinding>(), std::move(resource));
        case MTLBindingTypeSampler: resource.kind = ResourceKind::sampler; return add(std::move(resource), false);
        case MTLBindingTypeVisibleFunctionTable:
            take_buffer_index(resource.slot);
            if (std::exchange(layout_.table_index, resource.slot) == no_binding) return {};
            return refuse(ErrorCode::unsupported_feature, resource, "is a second function table; use one");
        case MTLBindingTypeImageblock:
        case MTLBindingTypeObjectPayload: return {};
        case MTLBindingTypeImageblockData:
            return refuse(ErrorCode::unsupported_feature, resource,
                          "is an explicit imageblock; use imageblock_layout_implicit, with the pass's targets");
        case MTLBindingTypeThreadgroupMemory:
            return refuse(ErrorCode::unsupported_feature, resource,
                          "is threadgroup memory of no fixed size; declare the array inside the function");
        }
        return refuse(ErrorCode::unsupported_feature, resource, "is of a kind that Planish cannot bind");
    }

    Result<Layout> finish() {
        const bool has_table = layout_.table_index != no_binding;
        if (has_table == code_.binary_functions.empty()) {
            return Error{
                ErrorCode::binding_mismatch,
                fmt::format("shader '{}' has {}", code_.function.name,
                            has_table ? "a visible_function_table, but no binary_functions to fill it"
                                      : "binary_functions, but no visible_function_table to call them through")};
        }
        return std::move(layout_);
    }

private:
    Result<> read_buffer(MTLBufferBinding* binding, Resource resource) {
        MTLPointerType* pointer = binding->pointerType();
        if (pointer && pointer->elementIsArgumentBuffer()) {
            return refuse(ErrorCode::unsupported_feature, resource,
                          "is an argument buffer, whose resources Planish cannot track; bind them one by one or, for "
                          "Metal Shader Converter's output, give the HLSL or DXC's SPIR-V");
        }
        resource.written = binding->access() != MTLBindingAccessReadOnly;
        resource.kind = resource.written ? ResourceKind::rw_buffer : ResourceKind::constant_buffer;
        if (binding->isUsed()) resource.size = static_cast<uint32_t>(std::max<NSUInteger>(binding->dataSize(), 1));
        take_buffer_index(resource.slot);
        return add(std::move(resource), false);
    }

    Result<> read_texture(MTLTextureBinding* binding, Resource resource) {
        resource.written = binding->access() != MTLBindingAccessReadOnly;
        resource.scalar = scalar_of_texel(binding->dataType());
        resource.comparison = binding->isDepthTexture();
        resource.count = static_cast<uint32_t>(std::max<NSUInteger>(binding->arrayLength(), 1));
        resource.shape = shape_of(binding->textureType());
        if (binding->textureType() == MTLTextureTypeTextureBuffer) {
            resource.kind = resource.written ? ResourceKind::rw_typed_buffer : ResourceKind::typed_buffer;
        } else if (resource.shape != TextureShape::none) {
            resource.kind = resource.written ? ResourceKind::rw_texture : ResourceKind::texture;
        } else {
            return refuse(ErrorCode::unsupported_feature, resource, "is a 1D texture; use a 2D one of height 1");
        }
        return add(std::move(resource), binding->access() == MTLBindingAccessReadWrite);
    }

    void take_buffer_index(uint32_t index) {
        layout_.indices.buffer_count = std::max(layout_.indices.buffer_count, index + 1);
    }

    Result<> add(Resource resource, bool read_write) {
        for (Resource& other : layout_.resources) {
            if (!collide(resource, other)) continue;
            const auto form = [](const Resource& of) {
                return std::tie(of.kind, of.slot, of.count, of.shape, of.scalar);
            };
            if (form(resource) != form(other)) {
                return refuse(ErrorCode::binding_mismatch, resource,
                              fmt::format("needs the same slot as '{}'; give one of them another index", other.name));
            }
            // An object function and its mesh function both take it.
            other.size = std::max(other.size, resource.size);
            return {};
        }
        for (uint32_t element = 0; element < resource.count; ++element)
            layout_.slots.push_back({resource.kind, resource.slot + element, read_write});
        layout_.resources.push_back(std::move(resource));
        return {};
    }

    Error refuse(ErrorCode code, const Resource& resource, std::string_view fault) const {
        return {code, fmt::format("'{}' of shader '{}' {}", resource.name, code_.function.name, fault)};
    }

    const MetalCode& code_;
    Layout layout_{.is_native = true};
};

}  // namespace

Result<Layout> reflect(const MetalCode& code, std::initializer_list<NSArray*> functions) {
    BindingReader reader(code);
    for (NSArray* bindings : functions) {
        for (MTLBinding* binding : elements_of<MTLBinding>(bindings)) {
            if (const Result<> read = reader.read(binding); !read) return read.error();
        }
    }
    return reader.finish();
}

}  // namespace planish::backend::metal
