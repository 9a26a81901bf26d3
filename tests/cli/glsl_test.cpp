#include "cli/command.h"

namespace planish::test {
namespace {

class Glsl : public Command {
protected:
    Glsl() {
        write("lit.vert",
              "varying vec2 z_uv; varying float a_light; void main() { gl_Position = ftransform(); z_uv = vec2(0); "
              "a_light = 1.0; }");
        write("lit.frag",
              "#include \"gain.glsl\"\nuniform sampler2D image; varying vec2 z_uv;\n"
              "void main() { gl_FragColor = vec4(texture2D(image, z_uv).rg * gain, gl_FragCoord.y < 1.0, 1); }");
        write("gain.glsl", "uniform float gain = 1.0;");
    }
};

TEST_F(Glsl, CompileLinksAndListsBuiltIns) {
    const auto shaders = nlohmann::json::parse(succeeds("compile lit.vert --link lit.frag --to json"))["shaders"];
    EXPECT_EQ(shaders[0]["inputs"][0]["name"], "gl_Vertex");
    EXPECT_EQ(shaders[0]["resources"][0]["uniforms"][0]["name"], "gl_ModelViewProjectionMatrix");
    EXPECT_THAT(shaders[0]["outputs"], ::testing::Contains(shaders[1]["inputs"][0]));
    EXPECT_THAT(succeeds("compile lit.frag --to msl"), HasSubstr("image.sample("));
    fails("compile lit.frag -e other --to msl", 2, "always 'main'");
}

TEST_F(Glsl, CheckFindsItInFolders) {
    write("notes.fs", "let x = 1");
    EXPECT_THAT(succeeds("check ."), HasSubstr("3 passed, 0 failed (shaders: 2, include-only files: 1)\n"));
    write("bad.vs", "void main() {\n gl_Position = nowhere; }");
    fails("check .", 1, "bad.vs:2:16: error: no variable 'nowhere' is declared");
}

TEST_F(Glsl, RenderKeepsThePictureUprightAndCountsFromTheBottom) {
    write_image("in.png", {1, 2, {{200, 0, 9, 255}, {0, 100, 9, 255}}});
    succeeds("render lit.frag --image in.png -o out.png --set gain=0.5 --validate");
    EXPECT_EQ(read_image("out.png").pixels, (std::vector<std::array<uint8_t, 4>>{{100, 0, 0, 255}, {0, 50, 255, 255}}));
    fails("render lit.frag --image in.png -o out.png --set gain=1,2", 2, "'gain' takes 1 number, not 2");
    fails("render lit.frag --image in.png -o out.png --set gian=1", 2, "no uniform 'gian'");
}

}  // namespace
}  // namespace planish::test
