#pragma once

#include "shader/random/random_shader.h"
#include "shader/random/types.h"

namespace planish::test {

/// Each fills in a shader whose language is set.
void write_aggregates(Dice& dice, RandomShader& shader);
void write_interfaces(Dice& dice, RandomShader& shader);
void write_resources(Dice& dice, RandomShader& shader);

}  // namespace planish::test
