find_package(Vulkan REQUIRED)

planish_add_test(context
    SOURCES allocation_test.cpp compute_test.cpp draw_test.cpp lifetime_test.cpp model_test.cpp passes_test.cpp
            program_test.cpp resource_test.cpp scheduling_test.cpp sharing_test.cpp threads_test.cpp validation_test.cpp
            buffer_texels_test.cpp opengl_state_test.cpp uniforms_test.cpp
            blits_test.cpp lines_and_logic_test.cpp primitives_test.cpp raster_model_test.cpp
            ../backend/vulkan_limits_test.cpp ../backend/vulkan_test.cpp
    LIBRARIES planish::planish Vulkan::Headers
)
set_target_properties(test-context PROPERTIES UNITY_BUILD_BATCH_SIZE 5)
planish_test_on_metal(context "-*NullBackend*:*Vulkan*:Backends.*")

add_subdirectory(habits)
add_subdirectory(interpreted)
add_subdirectory(geometry)
