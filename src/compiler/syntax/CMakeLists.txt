planish_compiler_phase(syntax
    arena.cpp condition.cpp failure.cpp include_search.cpp keywords.cpp lexer.cpp macro_expander.cpp
    other_names.cpp preprocessor.cpp source_map.cpp token.cpp token_reader.cpp
)
