#include "backend/painter.h"

namespace planish::backend {

Result<Picture> Picture::create(Device& device, const FrameDesc& desc, NativeTexture native, ViewUse use) {
    Picture picture{desc};
    Result<> made = keep(picture.texture, device.create_texture(desc.texture_desc(), native));
    const ViewDesc whole{use, TextureShape::texture_2d, to_linear(desc.format), false, 0, 1, 0, 1};
    if (made) made = keep(picture.view, device.create_view(*picture.texture, whole));
    if (!made) return made.error();
    return picture;
}

Result<> Painter::set_shaders(const ShowShaders& shaders) {
    pipeline_.reset();
    vertex_.reset();
    pixel_.reset();
    code_ = shaders;
    const Result<> made = keep(vertex_, device_.create_shader(code_.vertex, {}));
    return made ? keep(pixel_, device_.create_shader(code_.pixel, {})) : made;
}

Result<> Painter::prepare(Format target) {
    Result<> made;
    if (!sampler_) made = keep(sampler_, device_.create_sampler({}));
    if (made && !batch_.command_buffer) made = keep(batch_.command_buffer, device_.create_command_buffer());
    if (!made || (pipeline_ && formats_.colors[0] == target)) return made;
    pipeline_.reset();
    formats_.colors[0] = target;
    return keep(pipeline_, device_.compile({.vertex = vertex_.get(), .pixel = pixel_.get(), .targets = formats_}));
}

void Painter::record(const Picture& frame, const Picture& image) {
    const auto [width, height] = image.desc.size;
    CommandList& draws = batch_.draws;
    draws.truncate(0);
    draws.push(SetPipeline{pipeline_.get()});
    draws.push(SetFixedState{});
    *draws.push<ScissoredViewport>(SetViewports{1}, 1) = {{0, 0, float(width), float(height)}, {0, 0, width, height}};
    const std::vector<Resource>& resources = code_.pixel.reflection.resources;
    auto* binding = draws.push<Binding>(Bind{Stage::pixel, uint32_t(resources.size())}, resources.size());
    for (const Resource& resource : resources) {
        *binding++ = resource.kind == ResourceKind::sampler ? Binding{sampler_.get()} : Binding{frame.view.get()};
    }
    draws.push(Draw{3, 1, 0, 0});

    CommandList& commands = batch_.commands;
    commands.truncate(0);
    commands.push(HandOver{frame.texture.get(), Passage::from_device});
    commands.push(Activate{image.texture.get()});
    *commands.push<Attachment>(RenderPass{formats_, false, 1, width, height, 1, 0, draws.size()}, 1) = {
        image.view.get(), Load::clear};
    commands.push(HandOver{image.texture.get(), Passage::to_display});
    commands.push(HandOver{frame.texture.get(), Passage::to_device});
}

Result<> Painter::paint(const Picture& frame, const Picture& image) {
    if (auto prepared = prepare(image.desc.format); !prepared) return prepared;
    record(frame, image);
    ++batch_.fence;
    if (auto submitted = device_.submit(batch_); !submitted) return submitted;
    const Result<bool> waited = device_.wait(batch_.fence, forever);
    return waited ? Result<>() : waited.error();
}

}  // namespace planish::backend
