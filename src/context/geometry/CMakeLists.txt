set(sources
    capturing.cpp
    geometry_draw.cpp
    geometry_stage.cpp
    linked_shaders.cpp
    primitive_queries.cpp
    rasterizing.cpp
    stream_targets.cpp
)
target_sources(planish PRIVATE ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP geometry)
