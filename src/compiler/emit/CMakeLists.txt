planish_compiler_phase(emit
    emit_bindings.cpp emit_buffers.cpp emit_expressions.cpp emit_functions.cpp emit_geometry.cpp emit_inputs.cpp
    emit_interface.cpp emit_intrinsics.cpp emit_linked.cpp emit_objects.cpp emit_places.cpp emit_statements.cpp
    emit_streams.cpp emit_textures.cpp emit_unrolled.cpp emit_values.cpp
)
planish_compiler_phase(emit_interface
    buffer_layout.cpp profile.cpp signature.cpp slots.cpp system_values.cpp unrolling.cpp
)
