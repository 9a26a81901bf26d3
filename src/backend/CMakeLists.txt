set(backend_sources
    backend.cpp
    channels.cpp
    driver_cache.cpp
    format.cpp
    painter.cpp
)
target_sources(planish PRIVATE ${backend_sources})
set_source_files_properties(${backend_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP backend)
add_subdirectory(metal)
add_subdirectory(vulkan)
