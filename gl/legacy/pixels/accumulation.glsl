// Gives each pixel a scaled and offset copy of the same pixel of a texture. Blending does the rest of glAccum.
#version 330

#ifdef VERTEX
void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1);
}
#endif

#ifdef FRAGMENT
uniform sampler2D source;
uniform float scale, offset;

void main() {
    gl_FragColor = texelFetch(source, ivec2(gl_FragCoord.xy), 0) * scale + offset;
}
#endif
