target_sources(planish PRIVATE
    backend.cpp
    channels.cpp
    driver_cache.cpp
    format.cpp
    painter.cpp
)
add_subdirectory(metal)
add_subdirectory(vulkan)
