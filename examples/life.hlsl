// A living cell is 1. A dead one fades towards 0, which leaves a trail.
Texture2D<float> cells : register(t0);
RWTexture2D<float> next : register(u0);
RWTexture2D<unorm float4> picture : register(u1);
RWStructuredBuffer<uint> census : register(u2);

static const uint cell_pixels = 4;

groupshared uint group_living;

[numthreads(8, 8, 1)]
void evolve(uint2 cell : SV_DispatchThreadID, uint thread : SV_GroupIndex) {
    if (thread == 0) group_living = 0;
    GroupMemoryBarrierWithGroupSync();

    uint2 size;
    cells.GetDimensions(size.x, size.y);
    uint block = 0;  // The living among the cell and its eight neighbours. The edges wrap round.
    for (uint i = 0; i < 9; ++i) block += cells[(cell + size - 1 + uint2(i % 3, i / 3)) % size] == 1;
    bool alive = block == 3 || (block == 4 && cells[cell] == 1);
    next[cell] = alive ? 1 : cells[cell] * 0.97;

    if (alive) InterlockedAdd(group_living, 1);
    GroupMemoryBarrierWithGroupSync();
    if (thread == 0) InterlockedAdd(census[0], group_living);
}

[numthreads(8, 8, 1)]
void paint(uint2 pixel : SV_DispatchThreadID) {
    float cell = all(pixel % cell_pixels) ? cells[pixel / cell_pixels] : 0;
    float3 trail = lerp(float3(0.04, 0.05, 0.1), float3(0.15, 0.35, 0.7), cell);
    picture[pixel] = float4(cell == 1 ? float3(1, 0.85, 0.5) : trail, 1);
}
