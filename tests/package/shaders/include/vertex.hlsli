struct Vertex { float4 position : POSITION; };

Vertex VSCover(uint id : VERTEXID) {
    Vertex v;
    v.position = float4(id == 1 ? 3 : -1, id == 2 ? -3 : 1, 0, 1);
    return v;
}
