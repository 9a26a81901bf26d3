target_sources(planish_spirv PRIVATE
    aggregates.cpp
    driver_faults.cpp
    emulating_writer.cpp
    fences.cpp
    long_functions.cpp
    reserved_names.cpp
    sampling.cpp
    temporaries.cpp
    to_msl.cpp
    vertex_limits.cpp
    writer.cpp
)
set(passes ${PROJECT_SOURCE_DIR}/src/spirv/passes)
set(sources lowering.cpp missing_features.cpp
    ${passes}/chain_atomic_pointers.cpp ${passes}/copy_by_parts.cpp ${passes}/flatten_interface.cpp
    ${passes}/merge_spec_ids.cpp ${passes}/optional_point_size.cpp ${passes}/split_built_in_blocks.cpp)
target_sources(planish_shader PRIVATE ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY planish_shader PROPERTIES UNITY_GROUP msl)
