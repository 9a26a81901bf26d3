/// A renderer back end for Dear ImGui. Copy this file and imgui_renderer.cpp into your program.
///
///     auto ui = ImGuiRenderer::create(device).value();  // after ImGui::CreateContext and adding fonts
///     ...
///     ImGui::Image(ImGuiRenderer::id(texture), {64, 64});
///     ImGui::Render();
///     ui->draw(*ImGui::GetDrawData(), back_buffer).value();
#pragma once

#include <imgui.h>
#include <planish/device.h>

#include <bit>
#include <memory>

class ImGuiRenderer {
public:
    /// Uploads the current ImGui context's fonts. Destroy the renderer before that context.
    static planish::Result<std::unique_ptr<ImGuiRenderer>> create(const planish::Device& device);

    ImGuiRenderer(const ImGuiRenderer&) = delete;
    ImGuiRenderer& operator=(const ImGuiRenderer&) = delete;
    ~ImGuiRenderer();

    /// What ImGui::Image takes.
    static ImTextureID id(planish::Texture texture) { return std::bit_cast<ImTextureID>(texture); }

    /// Call it again after changing the fonts.
    planish::Result<> upload_fonts();

    /// Draws over what the target holds, and leaves the context's state as it found it.
    planish::Result<> draw(const ImDrawData& frame, planish::Texture target);

private:
    explicit ImGuiRenderer(planish::Device device);

    planish::Result<> create_pipeline();
    planish::Result<> reserve(planish::Buffer& buffer, size_t bytes);
    planish::Result<> upload(const ImDrawData& frame);
    void set_state(const ImDrawData& frame, const planish::TextureView& target, const ImVec2& size);

    planish::Device device_;
    ImGuiIO& io_;
    bool bottom_up_;  ///< Row 0 of a target is its bottom.
    planish::Shader vertex_, pixel_;
    planish::InputLayout layout_;
    planish::Sampler sampler_;
    planish::Texture fonts_;
    planish::Buffer vertices_, indices_;
};
