#include "interpreter/stages/wiring.h"
#include "planish/interpreter.h"

namespace planish {

InterpreterCoverage interpreter_coverage(const ShaderCode& code) {
    const interpreter::Survey survey = interpreter::Bytecode(code, {}).survey();
    const interpreter::Program& program = survey.program;
    return {program.refusal.empty() ? interpreter::wiring_refusal(code.reflection, program) : program.refusal,
            program.cost, survey.bounded};
}

}  // namespace planish
