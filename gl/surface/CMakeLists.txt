planish_gl_sources(client_context.cpp config.cpp frame_report.cpp native_drawable.cpp overlay.cpp surface.cpp)
