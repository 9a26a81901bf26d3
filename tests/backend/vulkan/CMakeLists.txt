find_package(Vulkan REQUIRED)

planish_add_test(vulkan
    SOURCES adapter_test.cpp layouts_test.cpp readback_test.cpp
    LIBRARIES planish::planish Vulkan::Headers
)
