// version-1/ was compiled from this file and shade.glsl. Those bundles must load in every release: never rebuild them.
struct Tone { float unused; float2 scale; };
Tone tone = {0, {1, 1}};
[option] const bool lifted = false;
Texture2D image;
SamplerState edge { Filter = MIN_MAG_MIP_POINT; AddressU = Border; BorderColor = float4(0, 0, 0, 0.5); };
BlendState Add { BlendEnable[0] = true; DestBlend = One; };
RWStructuredBuffer<uint> counts;

void cover(uint id : SV_VertexID, out float4 position : SV_Position, out float spare : SPARE, out float3 tint : TINT) {
    position = float4(id == 1 ? 3 : -1, id == 2 ? -3 : 1, 0, 1);
    spare = 9;
    tint = 0.125;
}

// It reads a varying at another location, and narrower, than `cover` writes it, so Metal needs a variant.
float4 shade(float2 tint : TINT, uniform float blue) : SV_Target {
    return float4(tint.x * tone.scale.y, lifted ? 2 : 0.375, blue, image.Sample(edge, float2(-1, 0)).a);
}

[numthreads(2, 1, 1)]
void count(uint i : SV_DispatchThreadID) { counts[i] = 40 + i; }

technique11 Draw {
    pass { SetVertexShader(CompileShader(vs_5_0, cover())); SetPixelShader(CompileShader(ps_5_0, shade(1))); }
    pass {
        SetVertexShader(CompileShader(vs_5_0, cover()));
        SetPixelShader(CompileShader(ps_5_0, shade(4)));
        SetBlendState(Add, float4(0, 0, 0, 0), 0xFFFFFFFF);
    }
}
technique11 Count { pass { SetComputeShader(CompileShader(cs_5_0, count())); } }
