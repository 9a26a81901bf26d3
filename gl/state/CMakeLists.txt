# planish_gl_sources(FILE...)
