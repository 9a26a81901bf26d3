#include "cache/translations.h"

#include "cache/connection.h"
#include "cache/fixture.h"
#include "cache/tables.h"
#include "planish/program.h"

namespace planish::test {
namespace {

class Translations : public CacheTest {
protected:
    Translations() { write("lib/tint.glsl", "#define TINT 0.25\n"); }

    /// In a run of its own.
    Result<GlslProgram> link() {
        const auto cache = open();
        cache->flush().value();
        return cache->link_glsl(sources_, glsl_);
    }

    std::vector<GlslSource> sources_{
        {"attribute vec4 p; void main() { gl_Position = p; }", Stage::vertex},
        {"#include \"tint.glsl\"\nuniform float k = 2.0; void main() { gl_FragColor = vec4(TINT * k); }", Stage::pixel,
         path("main.frag")}};
    GlslDesc glsl_{.source = {.include_paths = {path("lib")}}};
};

TEST_F(Translations, TheNextRunIsAnsweredFromTheCache) {
    GlslProgram marked = link().value();
    EXPECT_EQ(cache::encode(link().value()), cache::encode(GlslProgram::link(sources_, glsl_).value()));

    marked.reflection.uniforms.at(0).name = "marked";
    const cache::Entry entry{
        {cache::Kind::translation, cache::key_of_glsl(sources_, glsl_).value(), cache::key_of_name("")},
        cache::encode(marked)};
    cache::Connection(desc_.folder).write([&](cache::Database& database) { put(database, entry); }).value();
    EXPECT_EQ(link().value().reflection.uniforms.at(0).name, "marked");
}

TEST_F(Translations, AnyChangeIsTranslatedAfresh) {
    const std::function<void()> changes[] = {
        [] {},
        [&] { write("lib/tint.glsl", "#ifndef TINT\n#define TINT 0.5\n#endif\n"); },
        [&] {
            glsl_.source.defines = {{"TINT", "0.125"}};
        },
        [&] { glsl_.source.defines = {}, write("tint.glsl", "#define TINT 0.75 // nearer than lib/\n"); },
        [&] { glsl_.source.read_include = [](const std::string&) { return "#define TINT 3.0\n"; }; },
        [&] {
            glsl_.attributes = {{"p", 3}};
        },
        [&] { glsl_.draw_buffers = 2; },
        [&] { sources_[0].text = "attribute vec4 p; void main() { gl_Position = -p; }"; },
    };
    std::set<cache::Bytes> results;
    for (const auto& change : changes) {
        change();
        const cache::Bytes cached = cache::encode(link().value());
        EXPECT_EQ(cached, cache::encode(GlslProgram::link(sources_, glsl_).value())) << results.size();
        results.insert(cached);
    }
    EXPECT_EQ(results.size(), std::size(changes));
    EXPECT_EQ(cache_stats(desc_.folder).value().translations, std::size(changes));
}

TEST_F(Translations, AProgramDrawsTheSameFromTheCache) {
    const Variable chosen("PLANISH_CACHE", desc_.folder.c_str());
    write("main.vert",
          "#version 130\nvoid main() { gl_Position = vec4(gl_VertexID / 2 * 4 - 1, gl_VertexID % 2 * 4 - 1, 0, 1); }");
    write("main.frag", sources_[1].text);
    for (int run = 0; run < 2; ++run) {
        const Device device = Device::create({.conventions = Conventions::opengl}).value();
        Program program = Program::load(device, {path("main.vert"), path("main.frag")}, glsl_).value();
        const Texture target = device.create_texture({.format = Format::r32_float, .target = true}).value();
        device.context().set_target(target);
        program.use();
        device.context().draw(3);
        float red = 0;
        std::memcpy(&red, device.context().read(target).value().data(), sizeof red);
        EXPECT_EQ(red, 0.5F);
        EXPECT_EQ(Program::load(device, {path("gone.vert")}).error().code, ErrorCode::file_unreadable);
    }
    const CacheStats stats = cache_stats(desc_.folder).value();
    EXPECT_EQ(stats.translations, 1U);
    EXPECT_EQ(export_cache(desc_.folder).value().recipes.pipelines, 1U);
}

TEST_F(Translations, AnIncludeThatHasGoneIsAnError) {
    link().value();
    std::filesystem::remove(path("lib/tint.glsl"));
    EXPECT_THAT(link().error().message, HasSubstr("cannot find the included file 'tint.glsl'"));
}

}  // namespace
}  // namespace planish::test
