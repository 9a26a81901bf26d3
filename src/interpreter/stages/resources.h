/// Finds a place in a build of the interpreter for each texture and buffer of a program.
#pragma once

#include "interpreter/stages/wiring.h"

namespace planish::interpreter {

/// Completes a stage's interface, whose inputs and outputs are known. Returns why it cannot, as a clause, or nothing.
std::string wire_resources(WiredStage& stage);

}  // namespace planish::interpreter
