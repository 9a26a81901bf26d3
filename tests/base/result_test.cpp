#include "planish/result.h"

#include <gtest/gtest.h>

namespace planish {

TEST(Result, TakingTheValueOfAFailureAbortsWithTheError) {
    const Result<int> failed = Error{ErrorCode::unknown_uniform, "no uniform 'x'"};
    EXPECT_FALSE(failed);
    EXPECT_DEATH((void)failed.value(), "unknown-uniform: no uniform 'x'");
}

TEST(Diagnostic, ReadsAsACompilerPrintsIt) {
    const Diagnostic diagnostic{Severity::error, "a.hlsl", 3, 2, "bad", " x\n ^", {"try y"}};
    EXPECT_EQ(to_string(diagnostic), "a.hlsl:3:2: error: bad\n x\n ^\nnote: try y");
}

}  // namespace planish
