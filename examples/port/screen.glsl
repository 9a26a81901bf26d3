// GLSL 1.10. The names `texture` and `sample` were free then.
#ifdef VERTEX
attribute vec2 corner;
varying vec2 uv;

void main() {
    uv = corner;
    gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
}
#else
uniform sampler2D texture;
uniform vec3 sky;
varying vec2 uv;

void main() {
    vec4 sample = texture2D(texture, uv);
    // The alpha is a depth, and what is far fades into a sky that brightens upwards.
    vec3 haze = sky * (gl_FragCoord.y / 256.0) * sign(dFdy(uv.y));
    gl_FragColor = vec4(mix(sample.rgb, haze, sample.a * sample.a * sample.a * sample.a), 1.0);
}
#endif
