#include "planish/bundle.h"
#include "cli/command.h"

namespace planish::test {
namespace {

using ::testing::ElementsAre;

class CompileBundle : public Command {
protected:
    Bundle bundle_of(const std::string& arguments) const {
        succeeds("compile " + arguments + " --to bundle --no-metallib -o out.planish");
        return Bundle::load(path("out.planish")).value();
    }

    static std::vector<std::string> names_in(const Bundle& bundle) {
        std::vector<std::string> names;
        for (const EntryPoint& one : bundle.declarations().entry_points) names.push_back(one.name);
        return names;
    }

    /// The environment in which `xcrun` is this script.
    std::string with_xcrun(const std::string& script) const {
        write("tools/xcrun", "#!/bin/sh\n[ $4 = --version ] && exit\n" + script);
        std::filesystem::permissions(path("tools/xcrun"), std::filesystem::perms::owner_all);
        return "PATH=\"$PWD/tools:$PATH\"";
    }
};

TEST_F(CompileBundle, HoldsAFileWholeOrWhatIsChosen) {
    write("a.hlsl", "float4 place() : SV_Position { return 1; } float4 main() : SV_Target { return 1; }");
    EXPECT_THAT(names_in(bundle_of("a.hlsl")), ElementsAre("place", "main"));
    EXPECT_THAT(names_in(bundle_of("a.hlsl -e place")), ElementsAre("place"));
    EXPECT_THAT(names_in(bundle_of("a.hlsl --stage pixel")), ElementsAre("main"));
    succeeds("compile a.hlsl --to spirv -o a.spv");
    EXPECT_THAT(names_in(bundle_of("a.spv")), ElementsAre("main"));

    write("tint.effect", tint_effect);
    EXPECT_EQ(bundle_of("tint.effect").declarations().techniques.size(), 2U);
    write("a.vert", "void main() { gl_Position = gl_Vertex; }");
    write("a.frag", "void main() { gl_FragColor = vec4(1); }");
    EXPECT_EQ(bundle_of("a.vert --link a.frag").program()->shaders.size(), 2U);

    fails("compile out.planish --to bundle -o x", 2, "is a bundle already");
    write("water.metal", "#include <metal_stdlib>\n");
    fails("compile water.metal --to bundle -o x", 2, "is written for Metal");
    write("empty.hlsl", "");
    fails("compile empty.hlsl --to bundle -o x", 2, "found no shader");
    fails("compile tint.effect --technique Draw --to bundle -o x", 2, "holds an effect whole");
}

TEST_F(CompileBundle, IsTheSameFromAnyFolderAndLineEnds) {
    write("a.effect", tint_effect);
    run(R"(mkdir other && { printf '\357\273\277'; sed 's/$/\r/' a.effect; } >other/b.effect)");
    EXPECT_EQ(bundle_of("a.effect").bytes(), bundle_of("\"$PWD/other/b.effect\"").bytes());
}

TEST_F(CompileBundle, HasAMetallibWhereXcrunMakesOne) {
    write("a.hlsl", "float4 main() : SV_Target { return 1; }");
    const std::string environment = with_xcrun("echo \"MTLB $*\" >shader.metallib");
    EXPECT_EQ(planish("compile a.hlsl --to bundle -o with", environment).status, 0);
    EXPECT_THAT(read("with"), HasSubstr("MTLB -sdk macosx metal -std=metal3.0"));
    EXPECT_THAT(read("with"), HasSubstr("-fno-fast-math"));
    EXPECT_EQ(planish("compile a.hlsl --to bundle --no-metallib -o without", environment).status, 0);
    EXPECT_THAT(read("without"), Not(HasSubstr("MTLB")));
    fails("compile a.hlsl --to bundle -o with", 1, "no such overload", with_xcrun("echo no such overload; exit 1"));
}

TEST_F(CompileBundle, ADepfileListsWhatWasRead) {
    write("a b.hlsl", "#include \"#$.h\"\nfloat4 main() : SV_Target { return one; }");
    write("include/#$.h", "static const float one = 1;");
    succeeds("compile 'a b.hlsl' -I include --to msl -o a.metal --depfile a.d");
    const std::string here = std::filesystem::canonical(path("")).string();
    EXPECT_EQ(read("a.d"), here + "/a.metal: \\\n  " + here + "/a\\ b.hlsl \\\n  " + here + "/include/\\#$$.h\n");
    fails("compile 'a b.hlsl' -I include --to msl -o a.metal --depfile 'include/#$.h'", 2, "would replace the source");
    run("ln -s new.metal link.d");
    for (const std::string depfile : {"new.metal", "include/../new.metal", "link.d"})
        fails("compile 'a b.hlsl' -I include --to msl -o new.metal --depfile " + depfile, 2, "replace the depfile");
}

}  // namespace
}  // namespace planish::test
