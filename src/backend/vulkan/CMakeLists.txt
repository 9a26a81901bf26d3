target_sources(planish PRIVATE shared_image.cpp surface.cpp swap_chain.cpp wayland_pacer.cpp)

# One unit reads Vulkan's headers once.
set(vulkan_sources
    allocator.cpp
    api.cpp
    descriptor_cache.cpp
    device.cpp
    encoder.cpp
    enums.cpp
    gpu.cpp
    image_layouts.cpp
    layouts.cpp
    loose_state.cpp
    pipeline.cpp
    pipeline_cache.cpp
    readback.cpp
    resources.cpp
    shader.cpp
    transfers.cpp
    wide_depth.cpp
)
target_sources(planish PRIVATE ${vulkan_sources})
set_source_files_properties(${vulkan_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP vulkan)
