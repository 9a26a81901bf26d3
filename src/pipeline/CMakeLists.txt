set(pipeline_sources
    compiler.cpp
    interpreter_builds.cpp
    linkage.cpp
    prewarmer.cpp
    service.cpp
    shader.cpp
    stall_log.cpp
    vertex_inputs.cpp
)
target_sources(planish PRIVATE ${pipeline_sources})
set_source_files_properties(${pipeline_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP pipeline)
add_subdirectory(planner)
