#include "spirv/passes/link.h"

#include "spirv/modules.h"
#include "spirv/passes/subroutine.h"

namespace planish::test {
namespace {

spirv::Module host_of_guest() {
    const auto source = ShaderSource::parse(R"(
        static uint guest_inputs[1], guest_outputs[1];
        void guest() { guest_outputs[0] = guest_inputs[0] + 111; }
        uint main(uint id : ID) : RESULT { guest_inputs[0] = id; guest(); return guest_outputs[0]; })");
    return spirv::read(source.value().compile("main", Stage::vertex).value().spirv).value();
}

spirv::Module guest_named(const std::string& name) {
    const spirv::Module module = glsl_module("vert", R"(
        layout(constant_id = 1) const uint scale = 222;
        layout(location = 0) in uint given;
        layout(location = 0) out uint result;
        void main() { result = given * scale; })");
    return spirv::make_subroutine(module, name).module;
}

TEST(Link, PutsAGuestInPlaceOfItsNamesake) {
    const std::string text =
        checked_text(spirv::link(host_of_guest(), std::array{spirv::Guest{guest_named("guest"), 4}}));
    EXPECT_EQ(occurrences(text, "OpEntryPoint"), 1U);
    EXPECT_EQ(occurrences(text, "OpIAdd"), 0U);
    EXPECT_EQ(occurrences(text, "OpIMul"), 1U);
    EXPECT_EQ(occurrences(text, "SpecId 5"), 1U);
}

TEST(Link, RefusesAGuestThatTheHostLacks) {
    EXPECT_THROW(spirv::link(host_of_guest(), std::array{spirv::Guest{guest_named("stranger")}}), spirv::Malformed);
}

}  // namespace
}  // namespace planish::test
