#include <gmock/gmock.h>

#include "backend/metal/binding/binding_check.h"

namespace planish::mtl {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(MetalBinding, AgreesWithTheRuntime) {
    const MetalBindingCheck check = check_metal_binding().value();
    EXPECT_THAT(check.faults, ElementsAre());
    EXPECT_GT(check.methods, 200U);
}

TEST(MetalBinding, AWrongOrMissingRowIsNamed) {
    load().value();
    const MethodRow rows[] = {
        {"MTLSamplerDescriptor", false, 3, false, "setLodMinClamp:", "vppf"},
        {"MTLSamplerDescriptor", false, 3, false, "setLodMaxClamp:", "vppd"},
        {"MTLSamplerDescriptor", false, 3, false, "setShoeSize:", "vpp8"},
        {"MTLBuffer MTLNothing", true, 3, false, "contents", "ppp"},
        {"CAUnadoptedDelegate", true, 3, false, "didSomething", "vpp"},
        {"NSNothing", false, 3, true, "nothing", "ppp"},
    };
    EXPECT_THAT(check_rows(rows).faults,
                ElementsAre(HasSubstr("which is vppf where Planish has vppd"),
                            "-[MTLSamplerDescriptor setShoeSize:] is missing", "-[MTLNothing contents] is missing",
                            "+[NSNothing nothing] is missing"));
}

// Written by the grammar of Apple's "Type Encodings", with the offsets and qualifiers that clang adds.
TEST(MetalBinding, EncodingsAreReducedToWhatACallSees) {
    EXPECT_EQ(shape_of_encoding("v48@0:8@16{_NSRange=QQ}24C40"), "vppp{88}1");
    EXPECT_EQ(shape_of_encoding("@40@0:8@16^{__IOSurface=}24Q32"), "ppppp8");
    EXPECT_EQ(shape_of_encoding("v32@0:8r^{?=dddddd}16Q24"), "vppp8");
    EXPECT_EQ(shape_of_encoding("v24@0:8@?16"), "vppp");
    EXPECT_EQ(shape_of_encoding("B32@0:8r*16o^@24"), "1pppp");
    EXPECT_EQ(shape_of_encoding("{MTLResourceID=Q}16@0:8"), "{8}pp");
    EXPECT_EQ(shape_of_encoding("v@:{?={CGPoint=dd}{CGSize=dd}}Isf"), "vpp{{dd}{dd}}42f");
    EXPECT_EQ(shape_of_encoding("^"), "p");
}

TEST(MetalBinding, TextThatIsNotUtf8StillGivesAString) {
    load().value();
    const Pool pool;
    EXPECT_STREQ(to_ns("caf\xC3\xA9")->utf8(), "caf\xC3\xA9");
    EXPECT_STREQ(to_ns("caf\xE9")->utf8(), "caf?");
}

}  // namespace
}  // namespace planish::mtl
