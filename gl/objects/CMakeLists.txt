planish_gl_sources(
    names.cpp
)
