// Planish's entry points against Khronos's gl.xml.
#include "registry.h"

#include "gl/gl_test.h"

// This one needs the fixture's settings for OpenGL's headers.
#include <glvnd/libeglabi.h>

namespace planish::test {
namespace {

/// libglvnd makes a stub for any name, so this asks the vendor as libglvnd would.
void* vendor_address(const std::string& name) {
    static const __EGLapiImports imports = [] {
        __EGLapiImports filled{};
        __egl_Main(EGL_VENDOR_ABI_VERSION, nullptr, nullptr, &filled);
        return filled;
    }();
    return imports.getProcAddress(name.c_str());
}

/// Drivers advertise these, and gl.xml lacks them. None has a command.
const std::set<std::string> unregistered = {"GL_EXT_frag_depth",        "GL_EXT_texture_edge_clamp",
                                            "GL_EXT_texture_rectangle", "GL_NV_pack_subimage",
                                            "GL_OES_EGL_sync",          "GL_OES_depth_texture_cube_map"};

/// An extension's text leaves these out where there are no doubles, query buffers or EXT_direct_state_access, and
/// gl.xml does not say so.
bool needs_another_extension(const std::string& name) {
    const bool takes_doubles = name.starts_with("glProgramUniform") && (name.ends_with('d') || name.ends_with("dv"));
    const bool takes_a_target = name.starts_with("glTextureStorage") && name.ends_with("EXT");
    return takes_doubles || takes_a_target || name.starts_with("glGetQueryBufferObject");
}

/// How many stars each parameter has.
std::vector<int> shape_of(const GlCommand& command) {
    std::vector<int> stars(command.parameters.size());
    std::ranges::transform(command.parameters, stars.begin(), &GlParameter::pointers);
    return stars;
}

void expect_all_offered(const std::string& api, const std::string& profile, double version) {
    const GlRegistry registry;
    std::set<std::string> offered = registry.commands_of_version(api, profile, version);
    for (GLint i = 0; i < get_integer(GL_NUM_EXTENSIONS); ++i) {
        const std::string extension = reinterpret_cast<const char*>(glGetStringi(GL_EXTENSIONS, i));
        if (registry.extensions.contains(extension)) {
            offered.merge(registry.commands_of_extension(api, profile, extension));
        } else {
            EXPECT_THAT(unregistered, testing::Contains(extension));
        }
    }
    EXPECT_GT(offered.size(), 300U);
    std::erase_if(offered, needs_another_extension);
    std::erase_if(offered, vendor_address);
    EXPECT_THAT(offered, testing::IsEmpty()) << testing::PrintToString(std::vector(offered.begin(), offered.end()));
}

TEST_F(CompatibilityTest, HasEveryCommandThatItAdvertises) {
    expect_all_offered("gl", "compatibility", 3.3);
}

TEST_F(CoreTest, HasEveryCommandThatItAdvertises) {
    expect_all_offered("gl", "core", 3.3);
}

TEST_F(EsTest, HasEveryCommandThatItAdvertises) {
    expect_all_offered("gles2", "", 3.1);
}

/// A vendor's suffix is dropped to find a function, which is right only if the two take the same.
TEST(Registry, NamesOfOneFunctionHaveOnePrototype) {
    const GlRegistry registry;
    std::map<void*, std::string> first_names;
    for (const auto& [name, command] : registry.commands) {
        void* address = vendor_address(name);
        if (!address) continue;
        const std::string& first = first_names.try_emplace(address, name).first->second;
        EXPECT_EQ(shape_of(command), shape_of(registry.commands.at(first))) << name << ", " << first;
    }
    EXPECT_GT(first_names.size(), 900U);
}

}  // namespace
}  // namespace planish::test
