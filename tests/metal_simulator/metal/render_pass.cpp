#include "metal_simulator/metal/render_pass.h"

#include <algorithm>
#include <cmath>

namespace planish::simulator {

template <>
inline constexpr const char* encoding<std::array<double, 4>> = "{?=dddd}";

namespace {

using Aspect = RenderPass::Aspect;

struct AttachmentDescriptor : Object, AttachmentState {
    Ref<Texture> texture, resolve_texture;
};

struct PassDescriptor : Object {
    using Colors = DescriptorArray<AttachmentDescriptor>;

    PassDescriptor() {
        for (const auto& color : colors->elements) color->store = StoreAction::store;
        depth->load = stencil->load = LoadAction::clear;
    }

    Ref<Colors> colors = Colors::of("MTLRenderPassColorAttachmentDescriptor", 8);
    Ref<AttachmentDescriptor> depth = make<AttachmentDescriptor>("MTLRenderPassDepthAttachmentDescriptor");
    Ref<AttachmentDescriptor> stencil = make<AttachmentDescriptor>("MTLRenderPassStencilAttachmentDescriptor");
    UInteger width = 0, height = 0, layers = 0, default_samples = 0;
    Ref<Buffer> visibility_buffer;
    bool supports_map = false;
};

Target checked_target(const Texture& texture, UInteger level, UInteger slice, UInteger plane, uint32_t layers) {
    const auto narrow = [](UInteger value) { return static_cast<uint32_t>(std::min<UInteger>(value, 1 << 20)); };
    const Target target{&texture.image, {.z = narrow(plane), .slice = narrow(slice), .level = narrow(level)}};
    require(texture.image.contains(target.layer(layers - 1)), Rule::attachments,
            "{} lacks level {}, slice {}, plane {} or {} layers", texture, level, slice, plane, layers);
    texture.require_usage(render_target, "an attachment");
    return target;
}

Texel clear_texel(const Format& format, const std::array<double, 4>& color) {
    Texel texel;
    for (size_t i = 0; i < 4; ++i) {
        texel[i] = format.encoding == Encoding::uint   ? static_cast<uint32_t>(std::clamp(color[i], 0.0, 0x1p32 - 1))
                   : format.encoding == Encoding::sint ? static_cast<int32_t>(std::clamp(color[i], -0x1p31, 0x1p31 - 1))
                                                       : std::bit_cast<uint32_t>(static_cast<float>(color[i]));
    }
    return texel;
}

void check_clear_color(const Format& format, const std::array<double, 4>& color) {
    const bool is_signed = format.encoding == Encoding::snorm;
    for (size_t i = 0; i < 4; ++i) {
        const int bits = format.channels[i].bits;
        require(!is_intel_gpu() || !format.is_integer() || bits < 32 || std::abs(color[i]) <= 0x1p24,
                Rule::intel_large_clear, "{}", color[i]);
        if (settings().gpu != Gpu::mac2 || !bits || std::isnan(color[i]) ||
            !(is_signed || format.encoding == Encoding::unorm))
            continue;
        const double scaled = std::clamp(color[i], is_signed ? -1.0 : 0.0, 1.0) * ((1 << (bits - is_signed)) - 1);
        require(std::floor(scaled) == std::round(scaled), Rule::amd_clear_value, "{} in {}", color[i], format.name);
    }
}

bool stores(const AttachmentState& attachment) {
    return attachment.store == StoreAction::store || attachment.store == StoreAction::store_and_resolve;
}

/// Apple's GPUs keep depth and stencil apart.
void count_traffic(const RenderPass::Attachment& attachment, const Framebuffer& framebuffer) {
    const Format& format = *attachment.target.image->format;
    const uint64_t texel = attachment.aspect == Aspect::stencil ? 1 : format.is(has_stencil) ? 4 : format.bytes;
    const uint64_t one_sample = texel * framebuffer.width * framebuffer.height * framebuffer.layers;
    if (attachment.load == LoadAction::load) counts().loaded_bytes += one_sample * framebuffer.samples;
    if (stores(attachment)) counts().stored_bytes += one_sample * framebuffer.samples;
    if (attachment.resolve_texture) counts().stored_bytes += one_sample;
}

/// With no values, it makes the contents undefined.
void fill_attachment(const RenderPass::Attachment& attachment, uint32_t layers, const AttachmentState* values) {
    const AttachmentState garbage{.clear_color = {0.3, 77, 0.7, 13}, .clear_depth = 0.3, .clear_stencil = poison};
    const AttachmentState& with = values ? *values : garbage;
    const Image& image = *attachment.target.image;
    for (uint32_t layer = 0; layer < layers; ++layer) {
        const Place plane = attachment.target.layer(layer);
        if (attachment.aspect == Aspect::stencil)
            clear_stencil(image, plane, with.clear_stencil);
        else
            clear(image, plane,
                  clear_texel(*image.format, attachment.aspect == Aspect::color
                                                 ? with.clear_color
                                                 : std::array<double, 4>{with.clear_depth}));
    }
}

}  // namespace

RenderPass::RenderPass(Recording& target, Object& descriptor) : Encoder(target) {
    require(descriptor.is(target.is_metal4 ? "MTL4RenderPassDescriptor" : "MTLRenderPassDescriptor"), Rule::wrong_class,
            "given {}", descriptor);
    const auto& pass = static_cast<const PassDescriptor&>(descriptor);
    ++counts().render_passes;
    require(pass.layers <= 2048, Rule::attachments, "{} layers", pass.layers);
    framebuffer = {.width = max_texture_size,
                   .height = max_texture_size,
                   .layers = std::max<uint32_t>(pass.layers, 1),
                   .samples = static_cast<uint32_t>(pass.default_samples)};
    const auto add = [&](const AttachmentDescriptor& given, Aspect aspect) {
        if (!given.texture) return Target{};
        attach(attachments_.emplace_back(Attachment{given, aspect, given.texture, given.resolve_texture}));
        return attachments_.back().target;
    };
    for (size_t i = 0; i < 8; ++i) framebuffer.colors[i] = add(*pass.colors->at(i), Aspect::color);
    framebuffer.depth = add(*pass.depth, Aspect::depth);
    framebuffer.stencil = add(*pass.stencil, Aspect::stencil);
    require(!pass.depth->texture || !pass.stencil->texture || pass.depth->texture == pass.stencil->texture,
            Rule::attachments, "depth and stencil are in different textures");
    const Texture* depth_stencil = pass.depth->texture ? pass.depth->texture : pass.stencil->texture;
    require(
        is_apple_gpu() || pass.depth->texture == pass.stencil->texture || !depth_stencil->image.format->is(has_stencil),
        Rule::both_aspects, "only one is attached");
    require(!attachments_.empty() || (pass.width && pass.height && supports_sample_count(pass.default_samples)),
            Rule::attachments, "a pass with none needs a size and a sample count");
    require(pass.width <= framebuffer.width && pass.height <= framebuffer.height, Rule::attachments,
            "the pass is {} by {}, and they are {} by {}", pass.width, pass.height, framebuffer.width,
            framebuffer.height);
    if (pass.width) framebuffer.width = pass.width;
    if (pass.height) framebuffer.height = pass.height;
    for (const Attachment& attachment : attachments_) count_traffic(attachment, framebuffer);
    does_work = framebuffer.width <= settings().widest_pass;
    supports_map = pass.supports_map;
    visibility_buffer = pass.visibility_buffer;
    if (visibility_buffer) recording->hold(*visibility_buffer);

    add_step([attachments = attachments_, layers = framebuffer.layers] {
        for (const Attachment& attachment : attachments) {
            if (attachment.load != LoadAction::load)
                fill_attachment(attachment, layers, attachment.load == LoadAction::clear ? &attachment : nullptr);
        }
    });
}

void RenderPass::attach(Attachment& attachment) {
    const Image& image = attachment.texture->image;
    attachment.target =
        checked_target(*attachment.texture, attachment.level, attachment.slice, attachment.plane, framebuffer.layers);
    checked_format(image.format->value,
                   std::array{can_render, has_depth, has_stencil}[static_cast<size_t>(attachment.aspect)]);
    require(!framebuffer.samples || framebuffer.samples == image.samples, Rule::attachments,
            "their sample counts differ");
    require(attachment.aspect != Aspect::depth || attachment.load != LoadAction::clear ||
                (attachment.clear_depth >= 0 && attachment.clear_depth <= 1),
            Rule::attachments, "clearDepth is {}", attachment.clear_depth);
    for (const Attachment& other : attachments_) {
        require(&other == &attachment || attachment.aspect != Aspect::color ||
                    other.target.image->at(other.target.first) != image.at(attachment.target.first),
                Rule::attachments, "one is attached twice");
    }
    if (attachment.aspect == Aspect::color && attachment.load == LoadAction::clear)
        check_clear_color(*image.format, attachment.clear_color);
    require(!is_intel_gpu() || attachment.level < 2 ||
                (image.format->name != "R8Unorm" && image.format->name != "RG8Unorm"),
            Rule::intel_small_mip, "level {}", attachment.level);
    const auto size = image.levels[attachment.level].size;
    framebuffer.samples = image.samples;
    framebuffer.width = std::min(framebuffer.width, size[0]);
    framebuffer.height = std::min(framebuffer.height, size[1]);
    require(attachment.texture->storage != Storage::memoryless ||
                (attachment.load != LoadAction::load && !stores(attachment)),
            Rule::storage_mode, "{} is memoryless, so it is neither loaded nor stored", *attachment.texture);
    // A tile that is not stored leaves memory alone.
    note_attachment(*attachment.texture, attachment.target,
                    attachment.aspect == Aspect::color || attachment.load != LoadAction::load ||
                        (attachment.store == StoreAction::dont_care && !is_apple_gpu()));

    require((attachment.store >= StoreAction::resolve) == (attachment.resolve_texture != nullptr), Rule::attachments,
            "the store action and the resolve texture disagree");
    if (!attachment.resolve_texture) return;
    const Image& resolved = attachment.resolve_texture->image;
    attachment.resolve_target = checked_target(*attachment.resolve_texture, attachment.resolve_level,
                                               attachment.resolve_slice, 0, framebuffer.layers);
    require(attachment.resolve_level == 0 && attachment.resolve_slice == 0, Rule::resolve_target, "level {}, slice {}",
            attachment.resolve_level, attachment.resolve_slice);
    checked_format(image.format->value, can_resolve);
    require(image.samples > 1 && resolved.samples == 1 && resolved.format == image.format &&
                resolved.levels[attachment.resolve_level].size == size,
            Rule::attachments, "the resolve texture differs in more than its sample count");
    note_attachment(*attachment.resolve_texture, attachment.resolve_target, true);
}

void RenderPass::note_attachment(Texture& texture, const Target& target, bool writes) {
    const Level& level = texture.image.levels[target.first.level];
    const size_t layer_bytes = texture.image.type == TextureType::d3 ? level.plane_bytes : level.slice_bytes;
    const uint64_t next = std::exchange(command, 0);
    note(texture, {texture.image.at(target.first), framebuffer.layers * layer_bytes}, Stage::fragment, writes);
    command = next;
}

void RenderPass::note_write(Aspect aspect) {
    for (const Attachment& attachment : attachments_) {
        if (attachment.aspect == aspect) note_attachment(*attachment.texture, attachment.target, true);
    }
}

void RenderPass::end() {
    add_step([attachments = attachments_, layers = framebuffer.layers] {
        for (const Attachment& attachment : attachments) {
            const Target &from = attachment.target, &to = attachment.resolve_target;
            for (uint32_t i = 0; to.image && i < layers; ++i)
                resolve(*from.image, from.layer(i), *to.image, to.layer(i));
            if (!stores(attachment)) fill_attachment(attachment, layers, nullptr);
        }
    });
    Encoder::end();
}

void define_render_passes() {
    const char* base = "MTLRenderPassAttachmentDescriptor";
    define_class<AttachmentDescriptor>(base)
        .setter<&AttachmentDescriptor::texture>("setTexture:")
        .setter<&AttachmentState::level>("setLevel:")
        .setter<&AttachmentState::slice>("setSlice:")
        .setter<&AttachmentState::plane>("setDepthPlane:")
        .setter<&AttachmentDescriptor::resolve_texture>("setResolveTexture:")
        .setter<&AttachmentState::resolve_level>("setResolveLevel:")
        .setter<&AttachmentState::resolve_slice>("setResolveSlice:")
        .choice<&AttachmentState::load, LoadAction::clear>("setLoadAction:")
        .choice<&AttachmentState::store, StoreAction::store_and_resolve>("setStoreAction:");
    define_class<AttachmentDescriptor>("MTLRenderPassColorAttachmentDescriptor", base)
        .setter<&AttachmentState::clear_color>("setClearColor:");
    define_class<AttachmentDescriptor>("MTLRenderPassDepthAttachmentDescriptor", base)
        .setter<&AttachmentState::clear_depth>("setClearDepth:");
    define_class<AttachmentDescriptor>("MTLRenderPassStencilAttachmentDescriptor", base)
        .setter<&AttachmentState::clear_stencil>("setClearStencil:");
    PassDescriptor::Colors::define("MTLRenderPassColorAttachmentDescriptor");
    define_class<PassDescriptor>("MTLRenderPassDescriptor");
    define_class<PassDescriptor>("MTL4RenderPassDescriptor")
        .setter<&PassDescriptor::supports_map>("setSupportColorAttachmentMapping:");
    Methods<PassDescriptor>{"MTLRenderPassDescriptor", "MTL4RenderPassDescriptor"}
        .getter<&PassDescriptor::colors>("colorAttachments")
        .getter<&PassDescriptor::depth>("depthAttachment")
        .getter<&PassDescriptor::stencil>("stencilAttachment")
        .setter<&PassDescriptor::width>("setRenderTargetWidth:")
        .setter<&PassDescriptor::height>("setRenderTargetHeight:")
        .setter<&PassDescriptor::layers>("setRenderTargetArrayLength:")
        .setter<&PassDescriptor::default_samples>("setDefaultRasterSampleCount:")
        .setter<&PassDescriptor::visibility_buffer>("setVisibilityResultBuffer:");
}

}  // namespace planish::simulator
