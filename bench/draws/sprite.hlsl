cbuffer Sprite : register(b0) {
    float4x4 transform;
    float4x4 color_matrix;
    float4 tint;
    float4 bias;
    float4 low;
    float4 high;
};
Texture2D image : register(t0);
SamplerState nearest : register(s0);

struct Varyings {
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
};

Varyings vertex_main(float2 position : POSITION, float2 uv : TEXCOORD0) {
    Varyings result;
    result.position = mul(transform, float4(position, 0, 1));
    result.uv = uv;
    return result;
}

float4 pixel_main(Varyings input) : SV_Target {
    return clamp(mul(color_matrix, image.Sample(nearest, input.uv)) * tint + bias, low, high) * GAIN;
}
