/// What the manual's C++ may use without declaring it. Nothing here is defined, because none of that code is run.
#pragma once

#include <bit>
#include <cstdio>
#include <iostream>

#include "public_headers.cpp"  // Only a list of includes.

namespace manual {

extern planish::Device device;
extern planish::Context& gpu;
extern planish::Window window;
extern planish::Texture scene, bricks;
extern planish::Sampler linear;
extern planish::Buffer quad;
extern planish::Shader vertex, pixel;
extern planish::InputLayout layout;

extern std::string hlsl_text, vertex_text, fragment_text;
extern std::vector<float> vertices;
extern std::vector<uint16_t> indices;
extern std::vector<uint8_t> texels;
extern std::array<float, 16> matrix;
extern uint32_t width, height;
extern bool running;

extern void *display, *layer, *surface;
extern unsigned long id;

void draw_frame();
void draw_loading_screen(...);
void draw_scene(planish::Context&, planish::Texture);

}  // namespace manual
