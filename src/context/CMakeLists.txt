# One unit reads the headers once, and lets a draw inline across files.
set(context_sources
    batches.cpp
    bindings.cpp
    copies.cpp
    draws.cpp
    errors.cpp
    hazard_tracker.cpp
    index_lists.cpp
    interpreted_bindings.cpp
    interpreted_draws.cpp
    interpreted_workload.cpp
    interpreter_check.cpp
    ladder.cpp
    maps.cpp
    native_shaders.cpp
    open_device.cpp
    opengl.cpp
    passes.cpp
    program.cpp
    queries.cpp
    state.cpp
    unbound.cpp
    uniforms.cpp
    upload_ring.cpp
    window.cpp
)
target_sources(planish PRIVATE ${context_sources})
set_source_files_properties(${context_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP context)
