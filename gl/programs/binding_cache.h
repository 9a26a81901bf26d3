/// What a context remembers from one draw to the next of the programs that it has bound.
#pragma once

#include "programs/pipeline.h"

namespace planish::gl {

struct ProgramBindings::Cache {
    explicit Cache(uint64_t number) : context(number) {}

    std::span<StageShader* const> shaders() const { return {bound.data(), bound_count}; }

    const uint64_t context;  ///< No other context has had this number.
    Dialect dialect;         ///< Made by the first compile.
    StageMask suspended = 0;

    // These hold until dirty::program is set.
    StageExecutables stages{};
    std::array<StageShader*, std::size(drawing_stages)> bound{};
    size_t bound_count = 0;
    StageMask fixed_stages = 0;
    bool follows_depth_mode = false;  ///< A texture's parameter picks a variant.
};

}  // namespace planish::gl
