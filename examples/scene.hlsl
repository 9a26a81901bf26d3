float time;
float aspect;

Texture2D image : register(t0);
SamplerState repeating : register(s0);
SamplerState clamped : register(s1);  // Left unbound, so it has Direct3D's defaults.

static const float3 sky = float3(0.01, 0.014, 0.03);

float2 turn(float2 v, float angle) {
    return mul(float2x2(cos(angle), -sin(angle), sin(angle), cos(angle)), v);
}

float3 tumble(float3 v, float angle) {
    v.xy = turn(v.xy, angle);
    v.yz = turn(v.yz, angle * 0.7);
    return v;
}

struct Surface {
    float4 position : SV_Position;
    float3 world : WORLD;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD;
    float4 color : COLOR;  // Alpha is the light that it gives off.
};

Surface place_cube(float3 position : POSITION, float3 normal : NORMAL, float2 uv : TEXCOORD, uint cube : SV_InstanceID) {
    Surface surface;
    float angle = cube * radians(30) + time * 0.3;
    float spin = cube == 0 ? 0 : time * 0.6 + cube * 0.9;
    surface.world = tumble(position, spin);
    surface.normal = tumble(normal, spin);
    surface.uv = uv;
    if (cube == 0) {
        surface.world = position * float3(6, 0.1, 6) - float3(0, 1.3, 0);
        surface.uv *= 3;
        surface.color = float4(0.25, 0.28, 0.35, 0);
    } else if (cube == 1) {
        surface.world *= 0.7;
        surface.color = float4(1, 0.4, 0.1, 5);
    } else {
        surface.world = surface.world * 0.42 + float3(3 * cos(angle), 0.3 * sin(3 * angle + time), 3 * sin(angle));
        surface.color = float4(0.5 + 0.45 * cos(radians(cube * 30 + float3(0, 120, 240))), 0);
    }

    const float near = 0.5, far = 30, zoom = 2.6;
    float3 view = float3(surface.world.x, turn(surface.world.yz, -0.4)) + float3(0, 0.2, 8);
    surface.position = float4(view.xy * zoom / float2(aspect, 1), (view.z - near) * far / (far - near), view.z);
    return surface;
}

float4 shade_cube(Surface surface) : SV_Target {
    float3 normal = normalize(surface.normal);
    float reach = length(surface.world);
    float3 light = 0.08 + 0.7 * saturate(dot(normal, normalize(float3(-0.5, 0.8, -0.6))));
    light += float3(9, 4, 1.2) * saturate(dot(normal, -surface.world / reach)) / (reach * reach);
    float3 color = image.Sample(repeating, surface.uv).rgb * surface.color.rgb * (light + surface.color.a);
    return float4(lerp(color, sky, smoothstep(3.5, 6, reach)), 1);
}

struct Corner {
    float4 position : SV_Position;
    float2 uv : TEXCOORD;
};

Corner cover_screen(uint vertex : SV_VertexID) {
    Corner corner;
    corner.uv = float2(vertex & 1, vertex >> 1) * 2;
    corner.position = float4(corner.uv.x * 2 - 1, 1 - corner.uv.y * 2, 0, 1);
    return corner;
}

float4 add_glow(Corner corner) : SV_Target {
    float3 light = image.SampleLevel(clamped, corner.uv, 0).rgb;
    for (int mip = 3; mip <= 6; ++mip) light += 0.08 * image.SampleLevel(clamped, corner.uv, mip).rgb;
    float vignette = 1 - dot(corner.uv - 0.5, corner.uv - 0.5);
    return float4(1 - exp(-1.4 * light * vignette), 1);
}
