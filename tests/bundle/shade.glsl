#version 130
#if defined(VERTEX)
out float tint;
void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1);
    tint = 0.125;
}
#elif defined(FRAGMENT)
in float tint;
uniform float blue = 1.0;
uniform float alpha;
void main() { gl_FragColor = vec4(tint, 0.375, blue, alpha); }
#endif
