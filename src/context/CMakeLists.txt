# One unit reads the headers once, and lets a draw inline across files.
set(context_sources
    arrivals.cpp
    batches.cpp
    bindings.cpp
    converted_textures.cpp
    copies.cpp
    discards.cpp
    draw_order.cpp
    detours.cpp
    draws.cpp
    hazard_tracker.cpp
    held.cpp
    immediate_context.cpp
    index_lists.cpp
    interpreter_check.cpp
    ladder.cpp
    maps.cpp
    mismatches.cpp
    native_shaders.cpp
    open_device.cpp
    pass_log.cpp
    passes.cpp
    pipelines.cpp
    program.cpp
    queries.cpp
    stand_ins.cpp
    state.cpp
    transients.cpp
    unbound.cpp
    uniforms.cpp
    upload_ring.cpp
    validator.cpp
    vertex_copies.cpp
    vertex_input.cpp
)
target_sources(planish PRIVATE ${context_sources})
set_source_files_properties(${context_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP context)
