planish_gl_sources(
    background.cpp binary.cpp binding.cpp dialect.cpp executable.cpp glsl_object.cpp handles.cpp interface_query.cpp
    introspection.cpp limits.cpp pipeline.cpp program.cpp program_queries.cpp recipe.cpp resource_list.cpp shader.cpp
    stage_shader.cpp uniform_store.cpp uniform_types.cpp uniforms.cpp validation.cpp)
