find_package(Vulkan REQUIRED)

planish_add_test(cache
    SOURCES cache_test.cpp faults_test.cpp format_test.cpp manifest_test.cpp prewarm_bounds_test.cpp
        retention_test.cpp translations_test.cpp vulkan_test.cpp
    LIBRARIES planish::planish Vulkan::Headers
)
