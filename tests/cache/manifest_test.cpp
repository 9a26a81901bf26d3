#include "cache/manifest.h"

#include "cache/fixture.h"

namespace planish::test {
namespace {

class Manifests : public CacheTest {
protected:
    /// Exports a run on another machine as `game.manifest`.
    std::string ship() {
        const std::string own = std::exchange(desc_.folder, path("studio"));
        open("game")->record(recipe("sky", "clouds"));
        play("game", {"blur"});
        play("other", {"secret"});
        const Manifest manifest = export_cache(desc_.folder, "game").value();
        EXPECT_EQ(manifest.recipes.shaders, 3U);
        EXPECT_EQ(manifest.recipes.pipelines, 1U);
        write("game.manifest", manifest.bytes);
        desc_.folder = own;
        return manifest.bytes;
    }

    /// Why an import refuses these bytes. It must have added nothing.
    std::string refusal(const std::string& bytes) {
        write("bad.manifest", bytes);
        const Result<RecipeCount> imported = import_cache(desc_.folder, "", path("bad.manifest"));
        EXPECT_FALSE(imported);
        EXPECT_FALSE(std::filesystem::exists(desc_.folder));
        return imported.error().message;
    }

    /// With right checksums, as anyone can write them.
    template <typename Recipe>
    std::string refusal_of(const Recipe& recipe) {
        std::vector<cache::Entry> entries;
        cache::encode(recipe, entries);
        return refusal(cache::write_manifest(entries));
    }
};

TEST_F(Manifests, AnImportJoinsTheTitleAndExportsTheSameBytes) {
    const std::string bytes = ship();
    for (int twice = 0; twice < 2; ++twice)
        EXPECT_EQ(import_cache(desc_.folder, "port", path("game.manifest")).value().shaders, 3U);
    EXPECT_THAT(planned("port"), ElementsAre("sky", "clouds", "sky+clouds", "blur"));
    EXPECT_EQ(export_cache(desc_.folder, "port").value().bytes, bytes);
}

TEST_F(Manifests, AShippedOneFollowsThePlayersOwnRecipesInEveryMode) {
    ship();
    play("", {"blur", "fog"});
    desc_.manifests = {path("game.manifest"), path("game.manifest")};
    EXPECT_THAT(planned(), ElementsAre("blur", "fog", "sky", "clouds", "sky+clouds"));
    desc_.mode = CacheMode::cold;
    EXPECT_THAT(planned(), ElementsAre("sky", "clouds", "sky+clouds", "blur"));
    EXPECT_THAT(errors_, IsEmpty());
}

TEST_F(Manifests, AShippedOneServesUpToItsFaultWhichIsReported) {
    const std::string bytes = ship();
    write("cut.manifest", bytes.substr(0, bytes.size() - 1));
    desc_.manifests = {path("gone.manifest"), path("cut.manifest")};
    EXPECT_THAT(planned(), ElementsAre("sky", "clouds", "sky+clouds"));
    EXPECT_THAT(errors_,
                ElementsAre(HasSubstr("gone.manifest': No such file"), HasSubstr("cut.manifest' is cut short")));
}

TEST_F(Manifests, AnyCutOrFlippedBitIsRefused) {
    const std::string bytes = ship();
    std::mt19937 random(3);
    for (size_t at = 0; at < bytes.size(); at += at < 40 ? 1 : 1 + random() % 40) {
        EXPECT_THAT(refusal(bytes.substr(0, at)), HasSubstr(at < 8 ? "is not a manifest" : "is cut short"));
        std::string flipped = bytes;
        flipped[at] = static_cast<char>(flipped[at] ^ 1 << random() % 8);
        EXPECT_THAT(refusal(flipped), HasSubstr("bad.manifest")) << at;
    }
    EXPECT_THAT(refusal(bytes + "x"), HasSubstr("goes on after its last entry"));
    EXPECT_THAT(refusal(std::string(bytes).erase(8, 1)), HasSubstr("line endings"));
    EXPECT_THAT(refusal(std::string(bytes).replace(12, 1, "\2")), HasSubstr("is of version 2"));
}

TEST_F(Manifests, SoundChecksumsDoNotExcuseBadRecipes) {
    const cache::ShaderRecipe sound = *recipe(Stage::pixel, "a");
    cache::ShaderRecipe shader = sound;
    ShaderCode code = *sound.code;
    code.spirv.pop_back();
    shader.code = std::make_shared<ShaderCode>(code);
    EXPECT_THAT(refusal_of(shader), HasSubstr("is not valid"));
    shader = sound;
    shader.constants = {{7, 1}};
    EXPECT_THAT(refusal_of(shader), HasSubstr("sets an option that it lacks"));
    shader = sound;
    shader.storage_formats = {Format::r32_float};
    EXPECT_THAT(refusal_of(shader), HasSubstr("storage formats"));

    const std::pair<std::function<void(cache::PipelineRecipe&)>, const char*> faults[] = {
        {[](auto& pipeline) { pipeline.vertex.swap(pipeline.pixel); }, "wrong stage"},
        {[](auto& pipeline) { pipeline.setup.targets.samples = 3; }, "targets are impossible"},
        {[](auto& pipeline) { pipeline.setup.targets.depth = Format::r8_unorm; }, "targets are impossible"},
        {[](auto& pipeline) { pipeline.setup.targets.colors[7] = Format::d16_unorm; }, "targets are impossible"},
        {[](auto& pipeline) { pipeline.setup.targets.colors[0] = static_cast<Format>(200); }, "cannot be read"},
        {[](auto& pipeline) { pipeline.blend.targets[0].color.op = static_cast<BlendOp>(5); }, "cannot be read"},
    };
    for (const auto& [spoil, message] : faults) {
        cache::PipelineRecipe pipeline = recipe("a", "b");
        spoil(pipeline);
        EXPECT_THAT(refusal_of(pipeline), HasSubstr(message));
    }

    std::vector<cache::Entry> entries;
    cache::encode(sound, entries);
    EXPECT_THAT(refusal(cache::write_manifest(std::span(entries).subspan(1))), HasSubstr("code is missing"));
}

}  // namespace
}  // namespace planish::test
