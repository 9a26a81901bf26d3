#include "spirv/modules.h"
#include "spirv/passes/metal.h"

namespace planish::test {
namespace {

TEST(ChainAtomicPointers, ChainsOnlyAWholeVariable) {
    const spirv::Module source =
        glsl_module("comp", "shared uint n, list[2]; void main() { atomicAdd(n, 1u); atomicAdd(list[1], 1u); }");
    const spirv::Module chained = spirv::chain_atomic_pointers(source, spirv::Index(source)).value();
    EXPECT_EQ(occurrences(checked_text(chained), "OpAccessChain"), 2U);
    EXPECT_FALSE(spirv::chain_atomic_pointers(chained, spirv::Index(chained)));
}

}  // namespace
}  // namespace planish::test
