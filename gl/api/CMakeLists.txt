planish_gl_sources(
    debug_output.cpp
    entry_point.cpp
    errors.cpp
    state_value.cpp
)
