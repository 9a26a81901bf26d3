#include "metal_simulator/metal/resources.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace planish::simulator {
namespace {

std::atomic<UInteger> total_bytes = 0;

struct AddressSpace {
    std::mutex mutex;
    std::map<uint64_t, Addressable*> objects;
    uint64_t next = uint64_t{1} << 40;
};

AddressSpace& address_space() {
    static AddressSpace& instance = *new AddressSpace;
    return instance;
}

/// From MTLResourceOptions.
Storage storage_of(UInteger options) {
    return checked_enumerator(options >> 4 & 15, Storage::device);
}

bool is_multisampled(TextureType type) {
    return type == TextureType::d2_ms || type == TextureType::d2_ms_array;
}

bool is_array(TextureType type) {
    using enum TextureType;
    return type == d1_array || type == d2_array || type == cube_array || type == d2_ms_array;
}

void check_sizes(const TextureShape& shape) {
    using enum TextureType;
    const UInteger most = shape.type == buffer ? UInteger{1} << 28 : shape.type == d3 ? 2048 : max_texture_size;
    const bool is_line = shape.type == d1 || shape.type == d1_array || shape.type == buffer;
    const bool is_cube = shape.type == cube || shape.type == cube_array;
    const auto within = [](const char* what, UInteger value, UInteger limit) {
        require(value >= 1 && value <= limit, Rule::texture_shape, "{} is {}, and may be 1 to {}", what, value, limit);
    };
    within("width", shape.width, most);
    within("height", shape.height, is_line ? 1 : most);
    within("depth", shape.depth, shape.type == d3 ? most : 1);
    within("arrayLength", shape.array_length, is_array(shape.type) ? 2048 / (is_cube ? 6 : 1) : 1);
    within("mipmapLevelCount", shape.levels,
           is_line || is_multisampled(shape.type) ? 1
                                                  : std::bit_width(std::max({shape.width, shape.height, shape.depth})));
    require(!is_cube || shape.width == shape.height, Rule::texture_shape, "a cube's faces are not square");
    require(supports_sample_count(shape.samples) && (shape.samples > 1) == is_multisampled(shape.type),
            Rule::texture_shape, "sampleCount is {}", shape.samples);
}

/// A texture with no memory yet.
Ref<Texture> describe_texture(const TextureShape& shape) {
    check_sizes(shape);
    const Format& format = checked_format(shape.pixel_format);
    const bool is_depth = format.is(has_depth | has_stencil);
    if (shape.usage & render_target) checked_format(format.value, can_render | has_depth);
    if (shape.usage & shader_write) checked_format(format.value, can_write);
    if (shape.samples > 1) checked_format(format.value, can_multisample);
    require(!(shape.usage & shader_atomic) || format.name == "R32Uint" || format.name == "R32Sint",
            Rule::format_ability, "{} has no atomics", format.name);
    require(!is_depth || (shape.type > TextureType::d1_array && shape.type != TextureType::d3 &&
                          shape.type != TextureType::buffer),
            Rule::format_ability, "{} needs a 2D or cube texture", format.name);
    require(format.name != "X32_Stencil8", Rule::format_ability, "X32_Stencil8 is for views");
    require(shape.storage == Storage::device || is_apple_gpu() || (!is_depth && shape.samples == 1), Rule::storage_mode,
            "a depth or multisampled texture must be private");
    require(
        shape.storage != Storage::memoryless || (is_apple_gpu() && shape.usage == render_target && shape.levels == 1),
        Rule::storage_mode, "only an Apple GPU has memoryless textures, and only as targets of one level");
    const bool is_unread = shape.usage && !(shape.usage & shader_read);
    require(settings().gpu != Gpu::mac2 || shape.samples == 1 || is_depth || !is_unread, Rule::amd_unread_target, "{}",
            format.name);

    Ref<Texture> texture = make<Texture>("MTLTexture");
    Image& image = texture->image;
    image = {&format, shape.type, static_cast<uint32_t>(shape.array_length), static_cast<uint32_t>(shape.samples)};
    if (image.is_cube()) image.slices *= 6;
    for (uint32_t i = 0; i < shape.levels; ++i) {
        const auto halved = [&](UInteger size) { return std::max<uint32_t>(size >> i, 1); };
        const auto blocks = [&](UInteger size, size_t axis) {
            return size_t{(halved(size) + format.edge(axis) - 1) / format.edge(axis)};
        };
        const size_t row = blocks(shape.width, 0) * shape.samples * format.bytes, plane = row * blocks(shape.height, 1);
        image.levels.push_back({nullptr,
                                {halved(shape.width), halved(shape.height), halved(shape.depth)},
                                row,
                                plane,
                                plane * halved(shape.depth)});
    }
    texture->usage = shape.usage ? shape.usage : shader_read | shader_write | render_target | format_view;
    texture->storage = shape.storage;
    return texture;
}

Ref<Buffer> new_buffer(Object& /*device*/, UInteger length, UInteger options) {
    require(length > 0 && length <= max_buffer_length, Rule::buffer_length, "{} bytes", length);
    if (settings().out_of_memory) return nullptr;
    Ref<Buffer> buffer = make<Buffer>("MTLBuffer", length);
    buffer->storage = storage_of(options);
    buffer->allocate(length);
    return buffer;
}

Ref<Texture> new_buffer_texture(Buffer& buffer, TextureDescriptor& shape, UInteger offset, UInteger row_bytes) {
    Ref<Texture> texture = describe_texture(shape);
    const Format& format = checked_format(shape.pixel_format, can_render);
    require(shape.storage == buffer.storage, Rule::storage_mode, "the texture's is not the buffer's");
    require(shape.type == TextureType::buffer && !(shape.usage & render_target), Rule::texture_backing,
            "it is not a plain texture buffer");
    require(offset % texture_buffer_alignment == 0 && row_bytes % texture_buffer_alignment == 0, Rule::texture_backing,
            "offset {} and bytesPerRow {} must be multiples of {}", offset, row_bytes, texture_buffer_alignment);
    require(row_bytes >= shape.width * format.bytes && Range{offset, row_bytes}.fits(buffer.length),
            Rule::texture_backing, "{} texels in {} bytes at {} of {}", shape.width, row_bytes, offset, buffer.length);
    texture->parent = &buffer;
    texture->image.levels[0].memory = buffer.memory.get() + offset;
    return texture;
}

Ref<Texture> new_surface_texture(Object& /*device*/, TextureDescriptor& shape, void* handle, UInteger plane) {
    auto& surface = receive<IoSurface&>(static_cast<Object*>(handle));
    Ref<Texture> texture = describe_texture(shape);
    require(shape.storage == Storage::managed || (is_apple_gpu() && shape.storage == Storage::shared),
            Rule::storage_mode, "an IOSurface's texture is managed, or on an Apple GPU shared");
    require(shape.type == TextureType::d2 && shape.levels == 1 && plane == 0 && shape.width <= surface.width &&
                shape.height <= surface.height && texture->image.format->bytes == surface.texel_bytes,
            Rule::texture_backing, "the surface is {} by {}, with texels of {} bytes", surface.width, surface.height,
            surface.texel_bytes);
    texture->parent = &surface;
    Level& level = texture->image.levels[0];
    level.memory = surface.memory.get();
    level.row_bytes = size_t{surface.width} * surface.texel_bytes;
    level.slice_bytes = level.plane_bytes = level.row_bytes * shape.height;
    return texture;
}

void check_view_format(const Texture& texture, const Format& to) {
    const Format& from = *texture.image.format;
    const auto linear_name = [](const Format& format) {
        return format.name.substr(0, std::min(format.name.find("_sRGB"), format.name.find("_LDR")));
    };
    if (linear_name(from) == linear_name(to)) return;
    const bool ordinary = from.is(can_render) && to.is(can_render) && from.bytes == to.bytes;
    require(ordinary || (from.is(has_stencil) && to.is(has_stencil)), Rule::texture_view, "{} cannot be viewed as {}",
            from.name, to.name);
    texture.require_usage(format_view, "a view in another format");
}

/// Source: Apple's documentation of newTextureViewWithPixelFormat:textureType:levels:slices:.
bool can_view(TextureType from, TextureType to) {
    using enum TextureType;
    const auto is_2d = [](TextureType type) {
        return type == d2 || type == d2_array || type == cube || type == cube_array;
    };
    return from == to || (is_2d(from) && is_2d(to)) || (is_multisampled(from) && is_multisampled(to));
}

Ref<Texture> new_view(Texture& texture, UInteger pixel_format, UInteger type, Range levels, Range slices,
                      Swizzles swizzle) {
    require(texture.storage != Storage::memoryless, Rule::texture_view, "{} is memoryless", texture);
    const Image& whole = texture.image;
    Ref<Texture> view = make<Texture>("MTLTexture");
    Image& image = view->image;
    image = {&checked_format(pixel_format), checked_enumerator(type, TextureType::buffer),
             static_cast<uint32_t>(slices.length), whole.samples};
    check_view_format(texture, *image.format);
    require(can_view(whole.type, image.type), Rule::texture_view, "type {} as type {}", static_cast<int>(whole.type),
            type);
    const UInteger faces = image.is_cube() ? 6 : 1;
    require(levels.length && levels.fits(whole.levels.size()) && slices.length && slices.fits(whole.slices) &&
                (is_array(image.type) ? slices.length % faces == 0 : slices.length == faces),
            Rule::texture_view, "levels {}+{} of {}, slices {}+{} of {}", levels.location, levels.length,
            whole.levels.size(), slices.location, slices.length, whole.slices);
    for (UInteger i = 0; i < levels.length; ++i) {
        Level& level = image.levels.emplace_back(whole.levels[levels.location + i]);
        level.memory += slices.location * level.slice_bytes;
    }
    for (const Swizzle channel : swizzle) checked_enumerator(static_cast<UInteger>(channel), Swizzle::alpha);
    image.swizzle = swizzle;
    view->parent = &texture;
    view->storage = texture.storage;
    view->usage = swizzle == no_swizzle ? texture.usage : texture.usage & (shader_read | format_view);
    return view;
}

}  // namespace

bool supports_sample_count(UInteger count) {
    return count == 1 || count == 2 || count == 4 || (count == 8 && !is_apple_gpu());
}

const Format& checked_format(UInteger pixel_format, uint16_t abilities) {
    const Format* format = find_pixel_format(pixel_format);
    const bool apple_only =
        format && ((format->bytes == 2 && format->channel_count() > 2) || format->compression >= Compression::etc2);
    require(format && (!apple_only || is_apple_gpu()), Rule::format_ability, "the device has no pixel format {}",
            pixel_format);
    const bool only_sampled = format->encoding == Encoding::shared_exponent && !is_apple_gpu();
    uint16_t present = only_sampled ? uint16_t{can_filter} : format->abilities;
    if (format->encoding == Encoding::srgb && !is_apple_gpu()) present &= ~can_write;
    // This GPU reports only the first tier of read-write textures.
    if (is_intel_gpu() && !format->name.starts_with("R32")) present &= ~can_read_write;
    require(!abilities || (present & abilities), Rule::format_ability, "{} lacks ability {}", format->name, abilities);
    return *format;
}

Addressable::Addressable(UInteger length) : length(length) {
    AddressSpace& space = address_space();
    const std::lock_guard lock(space.mutex);
    address = space.next;
    space.next += (length + 0x1FFFF) & ~UInteger{0xFFFF};
    space.objects[address] = this;
}

Addressable::~Addressable() {
    const std::lock_guard lock(address_space().mutex);
    address_space().objects.erase(address);
}

Addressable* Addressable::find(uint64_t address) {
    AddressSpace& space = address_space();
    const std::lock_guard lock(space.mutex);
    auto after = space.objects.upper_bound(address);
    if (after == space.objects.begin()) return nullptr;
    Addressable* object = (--after)->second;
    return address - object->address < object->length ? object : nullptr;
}

UInteger allocated_bytes() {
    return total_bytes;
}

Resource::~Resource() {
    total_bytes -= memory_bytes;
}

void Resource::allocate(size_t bytes) {
    memory_bytes = bytes;
    total_bytes += bytes;
    memory.reset(static_cast<std::byte*>(std::calloc(bytes, 1)));
}

void Texture::require_usage(Usage wanted, const char* purpose) const {
    require(usage & wanted, Rule::texture_usage, "{} lacks usage {}, for {}", *this, UInteger{wanted}, purpose);
}

std::span<std::byte> Texture::bytes(uint32_t level, uint32_t first_slice, uint32_t slices) const {
    return {image.at({.slice = first_slice, .level = level}), slices * image.levels[level].slice_bytes};
}

Ref<Texture> new_texture(const TextureShape& shape) {
    Ref<Texture> texture = describe_texture(shape);
    require(shape.storage != Storage::shared || is_apple_gpu(), Rule::storage_mode,
            "only an Apple GPU has shared textures");
    Image& image = texture->image;
    size_t bytes = 0;
    for (const Level& level : image.levels) bytes += level.slice_bytes * image.slices;
    if (settings().out_of_memory || bytes > 2 * max_buffer_length) return nullptr;
    texture->allocate(bytes);
    auto* next = static_cast<std::byte*>(std::memset(texture->memory.get(), poison, bytes));
    for (Level& level : image.levels) level.memory = std::exchange(next, next + level.slice_bytes * image.slices);
    return texture;
}

void define_resources() {
    Methods<Object>{"MTLDevice"}
        .method<new_buffer>("newBufferWithLength:options:")
        .method("newTextureWithDescriptor:", [](Object&, TextureDescriptor& shape) { return new_texture(shape); })
        .method<new_surface_texture>("newTextureWithDescriptor:iosurface:plane:");
    define_protocol<Resource>("MTLResource").method<set_label>("setLabel:");
    define_protocol<Buffer>("MTLBuffer", "MTLResource")
        .method("contents",
                [](Buffer& self) -> void* { return self.storage == Storage::device ? nullptr : self.memory.get(); })
        .getter<&Buffer::address>("gpuAddress")
        .method<new_buffer_texture>("newTextureWithDescriptor:offset:bytesPerRow:");
    define_class<TextureDescriptor>("MTLTextureDescriptor")
        .choice<&TextureShape::type, TextureType::buffer>("setTextureType:")
        .setter<&TextureShape::pixel_format>("setPixelFormat:")
        .setter<&TextureShape::width>("setWidth:")
        .setter<&TextureShape::height>("setHeight:")
        .setter<&TextureShape::depth>("setDepth:")
        .setter<&TextureShape::levels>("setMipmapLevelCount:")
        .setter<&TextureShape::samples>("setSampleCount:")
        .setter<&TextureShape::array_length>("setArrayLength:")
        .setter<&TextureShape::usage>("setUsage:")
        .choice<&TextureShape::storage, Storage::memoryless>("setStorageMode:")
        .method("setResourceOptions:",
                [](TextureDescriptor& self, UInteger options) { self.storage = storage_of(options); });
    define_protocol<Texture>("MTLTexture", "MTLResource")
        .method("pixelFormat", [](Texture& self) -> UInteger { return self.image.format->value; })
        .method("width", [](Texture& self) -> UInteger { return self.image.levels[0].size[0]; })
        .method("height", [](Texture& self) -> UInteger { return self.image.levels[0].size[1]; })
        .getter<&Texture::usage>("usage")
        .method("gpuResourceID", [](Texture& self) { return ResourceId{self.address}; })
        .method<new_view>("newTextureViewWithPixelFormat:textureType:levels:slices:swizzle:")
        .method("newTextureViewWithPixelFormat:textureType:levels:slices:",
                [](Texture& self, UInteger format, UInteger type, Range levels, Range slices) {
                    return new_view(self, format, type, levels, slices, self.image.swizzle);
                });
}

}  // namespace planish::simulator
