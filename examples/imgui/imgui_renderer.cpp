#include "imgui_renderer.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

using namespace planish;

namespace {

constexpr std::string_view imgui_hlsl = R"(
    float4 display;  // The corner and the size, in ImGui's units.
    Texture2D image : register(t0);
    SamplerState smooth : register(s0);

    struct Corner { float4 position : SV_Position; float2 uv : TEXCOORD; float4 color : COLOR; };

    Corner imgui_vertex(float2 position : POSITION, float2 uv : TEXCOORD, float4 color : COLOR) {
        float2 across = (position - display.xy) / display.zw;
        Corner corner = {float4(across.x * 2 - 1, 1 - across.y * 2, 0, 1), uv, color};
        return corner;
    }
    float4 imgui_pixel(Corner corner) : SV_Target { return corner.color * image.Sample(smooth, corner.uv); }
)";

template <typename T>
Result<> assign(T& to, Result<T> from) {
    if (!from) return from.error();
    to = *from;
    return {};
}

std::span<ImDrawList* const> lists_of(const ImDrawData& frame) {
    return {&frame.CmdLists[0], size_t(frame.CmdListsCount)};
}

/// A command's clip rectangle, in pixels of a target of this size.
Rect scissor_of(const ImDrawCmd& command, const ImDrawData& frame, const ImVec2& size, bool bottom_up) {
    const auto column = [&](float x) {
        return int32_t(std::clamp((x - frame.DisplayPos.x) * frame.FramebufferScale.x, 0.0f, size.x));
    };
    const auto row = [&](float y) {
        return int32_t(std::clamp((y - frame.DisplayPos.y) * frame.FramebufferScale.y, 0.0f, size.y));
    };
    const int32_t left = column(command.ClipRect.x), right = std::max(left, column(command.ClipRect.z));
    const int32_t top = row(command.ClipRect.y), bottom = std::max(top, row(command.ClipRect.w));
    return {left, bottom_up ? int32_t(size.y) - bottom : top, uint32_t(right - left), uint32_t(bottom - top)};
}

}  // namespace

ImGuiRenderer::ImGuiRenderer(Device device)
    : device_(std::move(device)), io_(ImGui::GetIO()), bottom_up_(device_.conventions() == Conventions::opengl) {
    io_.BackendRendererName = "planish";
    io_.BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
}

ImGuiRenderer::~ImGuiRenderer() {
    io_.BackendRendererName = nullptr;
    io_.BackendFlags &= ~ImGuiBackendFlags_RendererHasVtxOffset;
    io_.Fonts->SetTexID({});
    device_.destroy(vertex_, pixel_, layout_, sampler_, fonts_, vertices_, indices_);
}

Result<std::unique_ptr<ImGuiRenderer>> ImGuiRenderer::create(const Device& device) {
    std::unique_ptr<ImGuiRenderer> renderer(new ImGuiRenderer(device));
    if (const Result<> made = renderer->create_pipeline(); !made) return made.error();
    if (const Result<> made = renderer->upload_fonts(); !made) return made.error();
    return renderer;
}

Result<> ImGuiRenderer::create_pipeline() {
    const ShaderSource source = ShaderSource::parse(imgui_hlsl, "imgui.hlsl").value();
    const VertexAttribute attributes[] = {{"POSITION", 0, Format::rg32_float, 0, offsetof(ImDrawVert, pos)},
                                          {"TEXCOORD", 0, Format::rg32_float, 0, offsetof(ImDrawVert, uv)},
                                          {"COLOR", 0, Format::rgba8_unorm, 0, offsetof(ImDrawVert, col)}};
    Result<> made = assign(vertex_, device_.create_shader(source.compile("imgui_vertex").value()));
    if (made) made = assign(pixel_, device_.create_shader(source.compile("imgui_pixel").value()));
    if (made) made = assign(layout_, device_.create_input_layout(attributes));
    if (made) made = assign(sampler_, device_.create_sampler({.u = Address::wrap, .v = Address::wrap}));
    return made;
}

Result<> ImGuiRenderer::upload_fonts() {
    unsigned char* texels = nullptr;
    int width = 0, height = 0;
    io_.Fonts->GetTexDataAsRGBA32(&texels, &width, &height);
    const Result<Texture> fonts = device_.create_texture({.width = uint32_t(width),
                                                          .height = uint32_t(height),
                                                          .data = {texels, size_t(width) * size_t(height) * 4},
                                                          .label = "ImGui's fonts"});
    if (!fonts) return fonts.error();
    device_.destroy(std::exchange(fonts_, *fonts));
    io_.Fonts->SetTexID(id(fonts_));
    return {};
}

Result<> ImGuiRenderer::reserve(Buffer& buffer, size_t bytes) {
    if (buffer && device_.describe(buffer)->size >= bytes) return {};
    device_.destroy(std::exchange(buffer, {}));  // Earlier frames keep it for as long as they need it.
    return assign(buffer, device_.create_buffer({.size = uint32_t(bytes + bytes / 2), .memory = Memory::dynamic}));
}

Result<> ImGuiRenderer::upload(const ImDrawData& frame) {
    Result<> room = reserve(vertices_, size_t(frame.TotalVtxCount) * sizeof(ImDrawVert));
    if (room) room = reserve(indices_, size_t(frame.TotalIdxCount) * sizeof(ImDrawIdx));
    if (!room) return room;

    Mapping vertices = device_.context().map(vertices_, Map::discard);
    Mapping indices = device_.context().map(indices_, Map::discard);
    size_t vertex_offset = 0, index_offset = 0;
    for (const ImDrawList* list : lists_of(frame)) {
        vertices.write(list->VtxBuffer, vertex_offset);
        indices.write(list->IdxBuffer, index_offset);
        vertex_offset += size_t(list->VtxBuffer.size_in_bytes());
        index_offset += size_t(list->IdxBuffer.size_in_bytes());
    }
    return {};
}

void ImGuiRenderer::set_state(const ImDrawData& frame, const TextureView& target, const ImVec2& size) {
    BlendState over;
    over.targets[0] = {.color = {BlendFactor::src_alpha, BlendFactor::inv_src_alpha},
                       .alpha = {BlendFactor::one, BlendFactor::inv_src_alpha}};

    Context& gpu = device_.context();
    gpu.reset_state();
    gpu.set_target(target);
    gpu.set_blend(over);
    gpu.set_shaders(vertex_, pixel_);
    gpu.set_uniform(vertex_, "display",
                    std::array{frame.DisplayPos.x, frame.DisplayPos.y, size.x / frame.FramebufferScale.x,
                               size.y / frame.FramebufferScale.y});
    gpu.set_sampler(Stage::pixel, 0, sampler_);
    gpu.set_input_layout(layout_);
    gpu.set_vertex_buffer(0, vertices_, sizeof(ImDrawVert));
    gpu.set_index_buffer(indices_, sizeof(ImDrawIdx) == 2 ? IndexType::uint16 : IndexType::uint32);
}

Result<> ImGuiRenderer::draw(const ImDrawData& frame, Texture target) {
    const TextureDesc* desc = device_.describe(target);
    if (!desc) return Error{ErrorCode::stale_handle, "ImGuiRenderer::draw: the target does not exist"};
    if (frame.TotalIdxCount == 0) return {};
    if (Result<> uploaded = upload(frame); !uploaded) return uploaded;

    // ImGui's colours are already sRGB, and its styles expect to be blended as they are.
    const TextureView view = TextureView(target).as(to_linear(desc->format));
    const ImVec2 size(float(desc->width), float(desc->height));
    Context& gpu = device_.context();
    gpu.push_state();
    set_state(frame, view, size);

    uint32_t first_vertex = 0, first_index = 0;
    for (const ImDrawList* list : lists_of(frame)) {
        for (const ImDrawCmd& command : list->CmdBuffer) {
            if (command.UserCallback == ImDrawCallback_ResetRenderState) {
                set_state(frame, view, size);
            } else if (command.UserCallback) {
                command.UserCallback(list, &command);
            } else {
                gpu.set_scissor(scissor_of(command, frame, size, bottom_up_));
                gpu.set_texture(Stage::pixel, 0, std::bit_cast<Texture>(command.GetTexID()));
                gpu.draw_indexed(command.ElemCount, first_index + command.IdxOffset,
                                 int32_t(first_vertex + command.VtxOffset));
            }
        }
        first_vertex += uint32_t(list->VtxBuffer.Size);
        first_index += uint32_t(list->IdxBuffer.Size);
    }
    gpu.pop_state();
    return {};
}
