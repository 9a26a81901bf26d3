set(canonical_sources
    canonical.cpp dead_code.cpp flow.cpp forms.cpp generic.cpp interface.cpp members.cpp module.cpp schedule.cpp write.cpp
)
target_sources(planish_shader PRIVATE ${canonical_sources})
set_source_files_properties(${canonical_sources} TARGET_DIRECTORY planish_shader PROPERTIES UNITY_GROUP canonical)
