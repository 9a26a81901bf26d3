#pragma once

#include <deque>
#include <map>
#include <vector>

#include "compiler/syntax/source_map.h"
#include "compiler/tree/ast.h"
#include "planish/shader.h"

namespace planish::compiler {

/// Metal's function constants are numbered up to 65535, which is kept for the sample count.
inline constexpr uint32_t last_option_id = 65534;

struct ConstantBuffer {
    std::string_view name;
    Location location = 0;
    bool is_tbuffer = false;
    std::span<const Register> registers;
    std::vector<const Variable*> variables;
};

/// Safeguards that the library's own shaders can do without.
struct Shortcuts {
    /// SV_Position is Vulkan's FragCoord as it comes: with the reciprocal of w, and at the sample being shaded.
    bool raw_frag_coord = false;
    /// The name of a static array that is never indexed past its end.
    std::string_view trusted_array;
};

/// A function that an effect compiles as a shader.
struct ShaderCall {
    const Function* function = nullptr;
    Stage stage = Stage::vertex;
    std::vector<const Expr*> arguments;  ///< For each parameter; null where the stage's interface supplies it.
    std::span<const Use> uses;
    std::optional<Failure> failure;  ///< Why it cannot be compiled, though the file is valid.
    uint32_t model = 0;              ///< Of its profile, such as 30 for ps_3_0. Zero if nothing says.
    Shortcuts shortcuts;
    std::optional<StreamOutputDesc> stream_output;  ///< What ConstructGSWithSO says,
    Location stream_output_location = 0;            ///< and where.
};

/// One source file after parsing. Nothing changes it afterwards, so threads share it.
struct Program {
    SourceMap sources;
    Arena arena;
    NameTable names{arena};
    TypeTable types{arena};
    Strictness strictness = Strictness::lenient;
    bool uniforms_by_name = false;
    uint32_t model = 0;  ///< Zero when lenient: then a register for any model counts.

    std::vector<const Variable*> globals;  ///< In order of declaration, static locals included.
    std::deque<ConstantBuffer> buffers;    ///< The first is $Globals.
    std::vector<const Function*> functions;
    std::vector<ShaderCall> calls;
    std::deque<Failure> bad_threads;
    uint32_t variable_count = 0;
    uint32_t target_model = 0;  ///< SourceDesc::model, strict or not.
    /// Some texel offset or choice of resource may become constant only by unrolling or inlining.
    bool needs_unrolling = false;

    /// libobs compiles only the functions that a pass reaches, so in its dialect a fault counts only then.
    std::map<const Function*, std::vector<Failure>> latent_failures;

    Declarations declarations;
    std::vector<Diagnostic> warnings;
    std::vector<std::string> includes;

    void warn(Location location, std::string message, std::string note = {}) {
        if (warnings.size() < limits::warnings)
            warnings.push_back(sources.describe({location, std::move(message), std::move(note)}, Severity::warning));
    }

    bool strict() const { return strictness != Strictness::lenient; }
};

}  // namespace planish::compiler
