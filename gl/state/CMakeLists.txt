planish_gl_sources(blending.cpp depth_stencil.cpp hints.cpp rasterization.cpp render_state.cpp viewport.cpp)
