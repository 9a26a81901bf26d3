#include "cli/command.h"

namespace planish::test {
namespace {

const std::string first_manifest = "'" PLANISH_SOURCE_DIR "/tests/cache/version-1/first.manifest'";

class CacheCommand : public Command {
protected:
    /// Draws one technique of an effect, with a cache in `studio`.
    void play(const std::string& technique) {
        write("tint.effect", tint_effect);
        write_image("in.png", {1, 1, {{1, 2, 3, 255}}});
        const Outcome outcome =
            planish("render tint.effect --image in.png -o out.png --technique " + technique, "PLANISH_CACHE=studio");
        ASSERT_EQ(outcome.status, 0) << outcome.err;
    }

    nlohmann::json stats(const std::string& folder) const {
        return nlohmann::json::parse(succeeds("cache stats --json --folder " + folder));
    }
};

TEST_F(CacheCommand, RecipesTravelFromOneCacheToAnother) {
    play("Draw");
    play("Invert");
    EXPECT_THAT(succeeds("cache stats --folder studio"), HasSubstr("no title: 3 shaders and 2 pipelines"));
    succeeds("cache export game.manifest --folder studio");
    EXPECT_EQ(succeeds("cache export - --folder studio"), read("game.manifest"));

    succeeds("cache import game.manifest --folder player --title port");
    EXPECT_EQ(stats("player")["titles"], R"([{"name": "port", "shaders": 3, "pipelines": 2}])"_json);
    const Outcome prewarmed = planish("cache prewarm --validate --folder player");
    EXPECT_EQ(prewarmed.status, 0);
    EXPECT_THAT(prewarmed.err, HasSubstr("title 'port': prewarmed for "));

    succeeds("cache clear --folder player");
    EXPECT_EQ(run("ls player").out, "");
    EXPECT_EQ(stats("player")["shaders"], 0);
}

TEST_F(CacheCommand, ProgramsDrawTheSameFromADamagedCache) {
    play("Invert");
    play("Draw");
    const std::string expected = read("out.png"), name = "studio/planish-1.sqlite", sound = read(name);
    std::string flipped = sound;
    const std::string spirv_magic = "\x03\x02\x23\x07";
    flipped.at(flipped.rfind(spirv_magic) + 200) ^= 1;
    ASSERT_NE(flipped.find(spirv_magic), std::string::npos);
    for (const std::string& damaged : {flipped, sound.substr(0, sound.size() - 3000)}) {
        write(name, damaged);
        const Outcome outcome = run("for i in 1 2 3; do PLANISH_CACHE=studio '" PLANISH_COMMAND
                                    "' render tint.effect --image in.png -o $i.png & done; wait");
        EXPECT_EQ(outcome.err, "");
        for (const char* picture : {"1.png", "2.png", "3.png"}) EXPECT_EQ(read(picture), expected);
        EXPECT_GE(stats("studio")["shaders"], 2);
        EXPECT_EQ(run("rm ?.png && ls studio").out, "planish-1.sqlite\n");
    }
}

TEST_F(CacheCommand, FindsAnAppsFolderAndMakesNoneToLook) {
    const Outcome outcome = planish("cache stats --app game", "HOME=$PWD XDG_CACHE_HOME=");
    EXPECT_THAT(outcome.out, HasSubstr("/planish/game: no cache"));
    EXPECT_THAT(planish("cache stats", "PLANISH_CACHE=/no/where").out, HasSubstr("/no/where: no cache"));
    EXPECT_EQ(planish("cache clear --folder none").status, 0);
    EXPECT_EQ(run("ls -A").out, "");

    const std::string home = "HOME=$PWD XDG_CACHE_HOME= PLANISH_CACHE=";
    EXPECT_EQ(planish("cache import - --app game < " + first_manifest, home).status, 0);
    EXPECT_THAT(planish("cache stats", home).out, HasSubstr("no cache; give --app one of 'game'"));
    EXPECT_THAT(planish("cache clear --app gmae", home).err, HasSubstr("no cache; give --app one of 'game'"));
}

TEST_F(CacheCommand, SaysWhatIsWrong) {
    write("text.manifest", "float4 main() : SV_Target { return 0; }");
    fails("cache", 2, "subcommand");
    fails("cache stats --app a --folder b", 2, "excludes");
    fails("cache export out.manifest --folder c", 2, "holds no recipes");
    fails("cache import gone.manifest --folder c", 2, "No such file");
    fails("cache import text.manifest --folder c", 1, "is not a manifest");

    fails("cache import " + first_manifest + " --folder " + std::string(250, 'a') + "/" + std::string(250, 'b'), 1,
          "longer than 480 bytes");

    for (const char* title : {"golf", "chess"})
        succeeds("cache import " + first_manifest + " --folder c --title " + title);
    fails("cache export out.manifest --folder c", 2, "several titles; give --title one of 'chess', 'golf'");
    fails("cache prewarm --title go --folder c", 2, "has no title 'go'");
    fails("cache export c/planish-1.sqlite --title golf --folder c", 2, "would replace");
    fails("cache prewarm --folder c --backend vulkan", 1, "no-device", no_driver);
}

}  // namespace
}  // namespace planish::test
