set(device_sources
    creation.cpp device.cpp inbox.cpp process.cpp records.cpp reporter.cpp shaders.cpp timeline.cpp uniforms.cpp
)
target_sources(planish PRIVATE ${device_sources})
set_source_files_properties(${device_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP device)
