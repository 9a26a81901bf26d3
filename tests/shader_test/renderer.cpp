#include "shader_test/renderer.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace planish::shader_test {
namespace {

constexpr uint32_t constant_buffer_size = 65536;
constexpr double max_resource_size = 1 << 30;

template <typename T>
T checked(Result<T> result) {
    if (!result) throw StepError(result.error().message);
    return *std::move(result);
}

TextureType type_of(TextureShape shape) {
    switch (shape) {
    case TextureShape::texture_1d:
    case TextureShape::texture_1d_array: return TextureType::texture_1d;
    case TextureShape::texture_3d: return TextureType::texture_3d;
    case TextureShape::cube:
    case TextureShape::cube_array: return TextureType::cube;
    default: return TextureType::texture_2d;
    }
}

uint32_t element_size(const SetResource& step) {
    if (step.shape != TextureShape::none || step.buffer == BufferKind::typed) return info(step.format).block_bytes;
    return step.buffer == BufferKind::structured ? step.stride : 4;
}

/// A file may bind 32-bit floats where the shader declares integers, or the reverse, and mean their bits. Planish
/// asks for a view of the shader's type.
Format as_declared(Format format, const Reflection& shader, ResourceName name) {
    constexpr Format twins[][3] = {// By ScalarType.
                                   {Format::r32_float, Format::r32_sint, Format::r32_uint},
                                   {Format::rg32_float, Format::rg32_sint, Format::rg32_uint},
                                   {Format::rgba32_float, Format::rgba32_sint, Format::rgba32_uint}};
    for (const Resource& resource : shader.resources) {
        const bool writable = resource.kind >= ResourceKind::rw_texture;
        if (resource.kind < ResourceKind::texture || resource.slot != name.slot) continue;
        if (writable != (name.binding == Binding::read_write)) continue;
        if ((resource.scalar == ScalarType::float32) == (info(format).kind == FormatKind::real)) continue;
        for (const auto& row : twins) {
            if (std::ranges::count(row, format)) return row[std::min(static_cast<int>(resource.scalar), 2)];
        }
    }
    return format;
}

/// The step's data in Planish's order, which has all the levels of one layer together.
std::vector<std::byte> texels_by_layer(const SetResource& step) {
    std::vector<size_t> level_sizes;
    size_t layer_size = 0;
    for (uint32_t level = 0; level < step.levels; ++level) {
        const auto extent = [&](uint32_t size) { return size_t{std::max(size >> level, 1U)}; };
        level_sizes.push_back(extent(step.width) * extent(step.height) * extent(step.depth) * element_size(step));
        layer_size += level_sizes.back();
    }
    std::vector<std::byte> texels(layer_size * step.layers);
    std::span<const std::byte> rest = Bytes(step.words);
    size_t level_offset = 0;
    for (const size_t size : level_sizes) {
        for (size_t layer = 0; layer < step.layers; ++layer) {
            const size_t given = std::min(size, rest.size());
            std::ranges::copy(rest.first(given), texels.data() + layer * layer_size + level_offset);
            rest = rest.subspan(given);
        }
        level_offset += size;
    }
    return texels;
}

Texture make_texture(const Device& device, const SetResource& step) {
    const std::vector<std::byte> texels = step.words.empty() ? std::vector<std::byte>() : texels_by_layer(step);
    return checked(device.create_texture(
        {.type = type_of(step.shape),
         .format = step.format,
         .width = step.width,
         .height = step.height,
         .depth = step.depth,
         .layers = step.layers,
         .mips = step.levels,
         .samples = std::max(step.samples, 1U),
         .target = step.name.binding == Binding::target,
         .storage = step.name.binding == Binding::read_write,
         .typeless = step.name.binding != Binding::target && info(step.format).kind != FormatKind::depth,
         .data = texels}));
}

BufferView make_buffer(const Device& device, const SetResource& step) {
    const Bytes data(step.words);
    const uint32_t viewed = step.width * element_size(step);
    const uint32_t size = std::max(viewed, static_cast<uint32_t>(data.size()));
    return {checked(device.create_buffer({.size = size, .data = data})), 0, viewed ? viewed : to_end,
            step.buffer == BufferKind::typed ? step.format : Format::none};
}

}  // namespace

Renderer::Renderer(Device device)
    : device_(std::move(device)),
      gpu_(device_.context()),
      uniforms_(checked(device_.create_buffer({.size = constant_buffer_size}))) {}

Renderer::~Renderer() {
    gpu_.reset_state();
    for (const auto& resource : resources_) release(resource.second);
    for (const auto& sampler : samplers_) device_.destroy(sampler.second);
    for (const Shader shader : shaders_) device_.destroy(shader);
    device_.destroy(layout_);
    device_.destroy(uniforms_);
    gpu_.finish();
}

Result<Shader> Renderer::create_shader(const ShaderCode& code, std::string_view label) {
    Result<Shader> shader = device_.create_shader(code, {.label = label});
    if (shader) shaders_.push_back(*shader);
    return shader;
}

const Renderer::Allocation& Renderer::find(ResourceName name) const {
    const auto found = resources_.find(name);
    if (found == resources_.end()) throw StepError("there is no such resource");
    return found->second;
}

void Renderer::release(const Allocation& allocation) {
    device_.destroy(allocation.texture);
    device_.destroy(allocation.buffer.buffer);
}

void Renderer::apply(const SetResource& step) {
    if (const auto old = resources_.extract(step.name)) release(old.mapped());
    if (step.width == 0) return;
    const double size = 1.0 * step.width * step.height * step.depth * step.layers * element_size(step);
    if (size > max_resource_size || step.levels > 16) throw StepError("the resource is too large");
    Allocation allocation{.counter = step.buffer == BufferKind::counter};
    if (step.shape == TextureShape::none) {
        allocation.buffer = make_buffer(device_, step);
        if (allocation.counter && !step.words.empty()) gpu_.set_counter(allocation.buffer.buffer, step.words[0]);
    } else {
        allocation.texture = make_texture(device_, step);
    }
    resources_[step.name] = allocation;
}

void Renderer::apply(const SetSampler& step) {
    device_.destroy(std::exchange(samplers_[step.slot], checked(device_.create_sampler(step.desc))));
}

void Renderer::apply(const SetLayout& step) {
    device_.destroy(std::exchange(layout_, {}));
    strides_.clear();
    for (const VertexAttribute& attribute : step.attributes) {
        strides_[attribute.slot] += info(attribute.format).block_bytes;
    }
    if (!step.attributes.empty()) layout_ = checked(device_.create_input_layout(step.attributes));
}

void Renderer::apply(const SetUniform& step) {
    gpu_.update(uniforms_, step.words, step.offset * 4);
}

void Renderer::apply(const SetViewport& step) {
    if (viewports_.size() <= step.index) viewports_.resize(step.index + 1);
    viewports_[step.index] = step.viewport;
}

void Renderer::apply(const Clear& step) {
    if (step.name.binding == Binding::depth) {
        gpu_.clear_depth_stencil(find(step.name).texture, static_cast<float>(step.value[0]));
    } else {
        gpu_.clear(find(step.name).texture, step.value);
    }
}

void Renderer::apply(const Copy& step) {
    const Allocation& from = find(step.from);
    const Allocation& to = find(step.to);
    if (from.texture) {
        gpu_.copy(to.texture, from.texture);
    } else {
        gpu_.copy(to.buffer.buffer, from.buffer);
    }
}

void Renderer::bind(Stage stage, Shader shader) {
    gpu_.set_shader(stage, shader);
    gpu_.set_constant_buffer(stage, 0, uniforms_);
    for (const auto& [slot, sampler] : samplers_) gpu_.set_sampler(stage, slot, sampler);
    const Reflection* reflection = device_.describe(shader);
    for (const auto& [name, resource] : resources_) {
        const bool writable = name.binding == Binding::read_write;
        if (!reflection || (!writable && name.binding != Binding::read_only)) continue;
        if (resource.texture) {
            const Format format = as_declared(device_.describe(resource.texture)->format, *reflection, name);
            const TextureView view = TextureView(resource.texture).as(format);
            writable ? gpu_.set_rw_texture(stage, name.slot, view) : gpu_.set_texture(stage, name.slot, view);
        } else {
            BufferView view = resource.buffer;
            view.format = as_declared(view.format, *reflection, name);
            writable ? gpu_.set_rw_buffer(stage, name.slot, view) : gpu_.set_buffer(stage, name.slot, view);
        }
    }
}

void Renderer::draw(const Draw& step, Shader vertex, Shader geometry, Shader pixel) {
    gpu_.reset_state();
    bind(Stage::vertex, vertex);
    if (geometry) bind(Stage::geometry, geometry);
    bind(Stage::pixel, pixel);
    Targets targets;
    for (const auto& [name, resource] : resources_) {
        if (name.binding == Binding::depth) targets.depth = resource.texture;
        if (name.binding == Binding::target) {
            if (name.slot >= max_targets) throw StepError("there are only 8 render targets");
            targets.colors[name.slot] = resource.texture;
        }
        if (name.binding == Binding::vertices && strides_.contains(name.slot)) {
            gpu_.set_vertex_buffer(name.slot, resource.buffer.buffer, strides_[name.slot]);
        }
    }
    gpu_.set_targets(targets);
    gpu_.set_viewports(viewports_);
    gpu_.set_depth_stencil({.depth = targets.depth.texture ? depth_test_ : Compare::none});
    gpu_.set_raster(raster_);
    gpu_.set_blend({.sample_mask = sample_mask_});
    gpu_.set_input_layout(layout_);
    gpu_.set_topology(step.topology);
    gpu_.draw_instanced(step.vertices, step.instances);
}

void Renderer::dispatch(const Dispatch& step, Shader compute) {
    gpu_.reset_state();
    bind(Stage::compute, compute);
    gpu_.dispatch(step.groups[0], step.groups[1], step.groups[2]);
}

Readback Renderer::read_texture(Texture texture, uint32_t slice) {
    const TextureDesc desc = *device_.describe(texture);
    const bool volume = desc.type == TextureType::texture_3d;
    if (slice >= (volume ? desc.depth : desc.layers)) throw StepError("the texture has no such layer or slice");
    const Subresource source(texture, 0, volume ? 0 : slice);
    Readback readback{.row_size = size_t{desc.width} * info(desc.format).block_bytes};
    if (desc.samples > 1) {
        const Texture resolved = checked(device_.create_texture(
            {.format = desc.format, .width = desc.width, .height = desc.height, .target = true}));
        gpu_.resolve(resolved, source);
        Result<std::vector<std::byte>> bytes = gpu_.read(resolved);
        device_.destroy(resolved);
        readback.bytes = checked(std::move(bytes));
    } else {
        readback.bytes = checked(gpu_.read(source));
    }
    if (volume) {
        const size_t slice_size = readback.row_size * desc.height;
        std::memmove(readback.bytes.data(), readback.bytes.data() + slice * slice_size, slice_size);
        readback.bytes.resize(slice_size);
    }
    return readback;
}

Readback Renderer::read(ResourceName name, uint32_t slice) {
    const Allocation& resource = find(name);
    if (resource.texture) return read_texture(resource.texture, slice);
    if (resource.counter) gpu_.copy_counter(resource.buffer.buffer, 0, resource.buffer.buffer);
    std::vector<std::byte> bytes = checked(gpu_.read(resource.buffer.buffer));
    const size_t size = bytes.size();
    return {std::move(bytes), size};
}

}  // namespace planish::shader_test
