set(sources glue.cpp link_stages.cpp wiring.cpp)
target_sources(planish_shader PRIVATE ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY planish_shader PROPERTIES UNITY_GROUP link_stages)
