/// Draws a script's frames as a Direct3D 11 renderer would. A frame depends on nothing but its number.
#pragma once

#include <string_view>
#include <vector>

#include "planish/device.h"
#include "script.h"
#include "shaders.h"

namespace planish::bench {

class Game {
public:
    /// Makes everything but shaders. The picture is 16 by 9, and the script must outlive the game.
    Game(Device device, const Script& script, uint32_t height);

    /// Translates and creates every shader now. Otherwise each is made just before its first draw.
    void load_shaders();
    void draw(uint32_t frame);
    /// Waits for the frame that was drawn last. The bytes last until the next call.
    std::string_view picture();

private:
    struct Mesh {
        Buffer vertices, indices;
        uint32_t index_count = 0;
    };

    Shader shader(uint32_t index);
    void make_meshes();
    void make_textures();
    void make_constants();
    void draw_with(const Script::Pipeline& pipeline, const DrawConstants& constants);
    DrawConstants place_object(Role role, uint32_t object, uint32_t frame) const;
    void draw_scene(uint32_t frame);

    Device device_;
    Context& gpu_;
    const Script& script_;
    uint32_t width_, height_;
    std::vector<Shader> shaders_;
    Mesh quad_, ball_;
    std::vector<Texture> images_;
    Texture scene_, depth_, glow_, composed_, shown_, readback_;
    Buffer constants_;
    Sampler wrapping_;
    Mapping mapped_;
};

}  // namespace planish::bench
