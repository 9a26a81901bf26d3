// GLSL 1.20 with the fixed-function built-ins. Both programs compile this file as it is.
#version 120

#ifdef VERTEX
void main() {
    vec3 normal = normalize(gl_NormalMatrix * gl_Normal);
    float light = max(dot(normal, normalize(gl_LightSource[0].position.xyz)), 0.0);
    gl_FrontColor = vec4(gl_Color.rgb * (0.25 + 0.75 * light), 1.0);
    gl_Position = ftransform();
}
#else
uniform float scanlines = 0.85;

void main() {
    gl_FragColor = vec4(gl_Color.rgb * (mod(gl_FragCoord.y, 3.0) < 1.0 ? scanlines : 1.0), gl_FragCoord.z);
}
#endif
