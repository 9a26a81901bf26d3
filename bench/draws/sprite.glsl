// Both stages, for OpenGL and for raw Vulkan. STAGE_vert picks the vertex stage, and LOOSE picks glUniform over a buffer.
#ifdef VULKAN
#define BINDING(n) layout(set = n, binding = 0)
layout(constant_id = 0) const float GAIN = 1.0;
#else
#define BINDING(n) layout(binding = 0)
#endif

#ifdef LOOSE
layout(location = 0) uniform vec4 u[12];
#else
BINDING(0) uniform Sprite { vec4 u[12]; };
#endif

#ifdef STAGE_vert
layout(location = 0) in vec2 position;
layout(location = 1) in vec2 texcoord;
layout(location = 0) out vec2 uv;

void main() {
    gl_Position = mat4(u[0], u[1], u[2], u[3]) * vec4(position, 0, 1);
    uv = texcoord;
}
#else
BINDING(1) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    color = clamp(mat4(u[4], u[5], u[6], u[7]) * texture(image, uv) * u[8] + u[9], u[10], u[11]) * GAIN;
}
#endif
