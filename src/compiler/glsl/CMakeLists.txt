planish_compiler_phase(glsl_language
    language/builtin_functions.cpp language/builtin_variables.cpp language/dialect.cpp language/words.cpp
)
planish_compiler_phase(glsl_check
    check/builder.cpp check/check_calls.cpp check/check_operators.cpp check/check_textures.cpp check/check_values.cpp
    check/globals.cpp
)
planish_compiler_phase(glsl_parse
    parse/directives.cpp parse/parse_expressions.cpp parse/parse_functions.cpp parse/parse_interface.cpp
    parse/parse_qualifiers.cpp parse/parse_statements.cpp parse/parse_types.cpp parse/parse_variables.cpp
    parse/parser.cpp source_stages.cpp unit.cpp
)
planish_compiler_phase(glsl_link
    link/builtins.cpp link/feedback.cpp link/fixed_steps.cpp link/geometry.cpp link/limits.cpp link/outer_ports.cpp
    link/ports.cpp link/program.cpp link/resources.cpp link/stage_link.cpp link/uniforms.cpp link/variables.cpp
    link/varyings.cpp
)
