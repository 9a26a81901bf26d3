// Stands for a host's own SPIRV-Cross, built without exceptions: it has the names of the real one, and where that
// throws it aborts. Here it always does, so Planish must never call it.
#include <cstdlib>
#include <string>

namespace spirv_cross {

struct Parser {
    void parse();
};

struct CompilerMSL {
    std::string compile();
};

void Parser::parse() {
    std::abort();
}

std::string CompilerMSL::compile() {
    std::abort();
}

}  // namespace spirv_cross
