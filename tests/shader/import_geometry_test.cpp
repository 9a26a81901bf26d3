/// Geometry shaders and transform feedback in glslang's SPIR-V, run on a device.
#include "planish/bundle.h"
#include "shader/foreign.h"
#include "support/device.h"

namespace planish::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ImportedGeometry : public DeviceTest {
protected:
    /// By way of a bundle, which checks the reflection against the SPIR-V.
    static ShaderCode import_glsl(const std::string& stage, const std::string& body) {
        const ShaderCode code = import_spirv(glslang(stage, body)).value();
        return Bundle::parse(Bundle::build({&code, 1}).value().bytes())->shader().value();
    }

    void use(const ShaderCode& code) { gpu().set_shader(code.reflection.stage, device().create_shader(code).value()); }
};

TEST_F(ImportedGeometry, DrawsIntoLayers) {
    use(import_glsl("vert", R"(
        layout(location = 1) out Block { vec2 value; } next;
        void main() {
            gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
            next.value = vec2(0, 7 + gl_VertexIndex);
        })"));
    const ShaderCode geometry = import_glsl("geom", R"(
        layout(triangles, invocations = 2) in; layout(triangle_strip, max_vertices = 3) out;
        layout(location = 1) in Block { vec2 value; } given[];
        layout(location = 0) flat out float shade;
        void main() {
            for (int i = 0; i < 3; ++i) {
                gl_Position = gl_in[i].gl_Position;
                gl_Layer = gl_InvocationID;
                shade = given[2 * gl_InvocationID].value.y;
                EmitVertex();
            }
        })");
    EXPECT_EQ(geometry.reflection.inputs.size(), 1U);
    use(geometry);
    use(import_glsl("frag",
                    "layout(location = 0) flat in float a; layout(location = 0) out float b; void main() { b = a; }"));
    const Texture layers = texture({.format = Format::r32_float, .width = 1, .height = 1, .layers = 2, .target = true});
    gpu().set_target(layers);
    gpu().draw(3);
    EXPECT_THAT(read<float>(Subresource(layers, 0, 0)), ElementsAre(7));
    EXPECT_THAT(read<float>(Subresource(layers, 0, 1)), ElementsAre(9));
}

TEST_F(ImportedGeometry, WritesWhatTheDecorationsOfAVertexShaderSay) {
    use(import_glsl("vert", R"(
        layout(xfb_buffer = 0, xfb_stride = 24) out;
        out gl_PerVertex { layout(xfb_offset = 0) vec4 gl_Position; };
        layout(location = 0) out float ignored;
        layout(location = 1, component = 2, xfb_offset = 20) out float last;
        layout(location = 2, xfb_buffer = 1) out Block { vec3 skipped; layout(xfb_offset = 4) float pair[2]; } block;
        void main() {
            gl_Position = vec4(1, 2, 3, 4); ignored = 9; last = 5 + gl_VertexIndex;
            block.skipped = vec3(9); block.pair = float[](7, 8);
        })"));
    const Buffer first = buffer({.size = 48}), second = buffer({.size = 24});
    gpu().set_raster({.rasterizer_discard = true});
    gpu().set_topology(Topology::points);
    gpu().set_stream_output(std::array{StreamTarget{first}, StreamTarget{second}});
    gpu().draw(2);
    EXPECT_THAT(read<float>(first), ElementsAre(1, 2, 3, 4, 0, 5, 1, 2, 3, 4, 0, 6));
    EXPECT_THAT(read<float>(second), ElementsAre(0, 7, 8, 0, 7, 8));
}

TEST_F(ImportedGeometry, KeepsItsStreamsApart) {
    use(import_glsl("vert", "void main() { gl_Position = vec4(0); }"));
    use(import_glsl("geom", R"(
        layout(points) in; layout(points, max_vertices = 2) out;
        layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) out int every;
        layout(location = 1, stream = 1, xfb_buffer = 1, xfb_offset = 0) out int odd;
        void main() {
            every = gl_PrimitiveIDIn + 1; EmitStreamVertex(0);
            if (gl_PrimitiveIDIn % 2 == 1) { odd = 10 * gl_PrimitiveIDIn; EmitStreamVertex(1); }
        })"));
    const Buffer first = buffer({.size = 16}), second = buffer({.size = 12});
    gpu().set_topology(Topology::points);
    gpu().set_stream_output(std::array{StreamTarget{first}, StreamTarget{second}});
    gpu().draw(4);
    EXPECT_THAT(read<int32_t>(first), ElementsAre(1, 2, 3, 4));
    EXPECT_THAT(read<int32_t>(second), ElementsAre(10, 30, 0));
}

TEST_F(ImportedGeometry, ABundleRefusesALayoutThatIsNotTheCodes) {
    ShaderCode code = import_glsl("geom", "layout(lines) in; layout(points, max_vertices = 1) out; void main() {}");
    code.reflection.geometry.input = PrimitiveKind::triangles;
    EXPECT_THAT(Bundle::build({&code, 1}).error().message, HasSubstr("other primitives"));
}

}  // namespace
}  // namespace planish::test
