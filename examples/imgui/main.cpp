// Dear ImGui's demo window, and one that shows what the context has done.
#include <backends/imgui_impl_glfw.h>

#include <cinttypes>

#include "../desktop.h"
#include "imgui_renderer.h"

using namespace planish;

namespace {

void show_statistics(const Device& device, ImVec4& background) {
    const Statistics totals = device.context().statistics();
    ImGui::SetNextWindowPos({20, 20}, ImGuiCond_FirstUseEver);
    ImGui::Begin("Planish", nullptr, ImGuiWindowFlags_AlwaysAutoResize);
    ImGui::TextUnformatted(device.info().name.c_str());
    ImGui::Text("%.0f frames a second", double(ImGui::GetIO().Framerate));
    ImGui::Text("%" PRIu64 " draws in %" PRIu64 " passes", totals.draws, totals.render_passes);
    ImGui::Text("%" PRIu64 " stalls", device.stall_report().count);
    ImGui::ColorEdit3("Background", &background.x);
    ImGui::End();
}

void run(Desktop& desktop) {
    const Device device = must(Device::create(desktop.device_desc()));
    Window window = must(Window::create(device, desktop.window_desc()));
    Context& gpu = device.context();
    const auto ui = must(ImGuiRenderer::create(device));

    WindowSize size;
    Texture back_buffer;
    ImVec4 background(0.2f, 0.4f, 0.6f, 1);
    while (desktop.next_frame()) {
        if (const WindowSize now = desktop.size(); now != size && !now.empty()) {
            size = now;
            device.destroy(back_buffer);
            back_buffer = must(device.create_texture({.width = size.width, .height = size.height, .target = true}));
            window.resize(size.width, size.height);
        }
        ImGui_ImplGlfw_NewFrame();
        ImGui::NewFrame();
        ImGui::ShowDemoWindow();
        show_statistics(device, background);
        ImGui::Render();

        gpu.clear(back_buffer, {background.x, background.y, background.z, 1});
        if (const Result<> drawn = ui->draw(*ImGui::GetDrawData(), back_buffer); !drawn) quit(drawn.error());
        window.present(back_buffer);
        gpu.end_frame();
    }
    Desktop::finish(window);
}

}  // namespace

int main(int argc, char** argv) {
    Desktop desktop("Planish: Dear ImGui", argc, argv);
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui_ImplGlfw_InitForOther(desktop.glfw(), true);
    run(desktop);
    ImGui_ImplGlfw_Shutdown();
    ImGui::DestroyContext();
}
