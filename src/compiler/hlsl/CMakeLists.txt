planish_compiler_phase(hlsl_check
    builtin_types.cpp check_calls.cpp check_intrinsics.cpp check_operators.cpp check_resources.cpp check_values.cpp
)
planish_compiler_phase(hlsl_parse
    parse_attributes.cpp parse_compile.cpp parse_declarations.cpp parse_effects.cpp parse_expressions.cpp
    parse_functions.cpp parse_options.cpp parse_statements.cpp parse_techniques.cpp parse_types.cpp parse_variables.cpp
    parser.cpp state_rules.cpp stream_declarations.cpp suggestions.cpp
)
planish_compiler_phase(hlsl_flow
    flow_facts.cpp flow_rules.cpp flow_state.cpp shader_source.cpp
)
