target_sources(planish PRIVATE
    compiler.cpp
    interpreter_builds.cpp
    linkage.cpp
    prewarmer.cpp
    service.cpp
    shader.cpp
    stall_log.cpp
    vertex_inputs.cpp
)
add_subdirectory(planner)
