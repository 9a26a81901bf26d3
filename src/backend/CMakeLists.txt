target_sources(planish PRIVATE
    backend.cpp
    driver_cache.cpp
    format.cpp
    painter.cpp
    spirv_patch.cpp
    vulkan/shared_image.cpp
    vulkan/surface.cpp
    vulkan/swap_chain.cpp
    vulkan/wayland_pacer.cpp
)

# One unit reads Vulkan's headers once.
set(vulkan_sources
    vulkan/allocator.cpp
    vulkan/api.cpp
    vulkan/descriptor_cache.cpp
    vulkan/device.cpp
    vulkan/encoder.cpp
    vulkan/enums.cpp
    vulkan/gpu.cpp
    vulkan/layouts.cpp
    vulkan/pipeline.cpp
    vulkan/pipeline_cache.cpp
    vulkan/resources.cpp
    vulkan/shader.cpp
    vulkan/transfers.cpp
    vulkan/wide_depth.cpp
)
target_sources(planish PRIVATE ${vulkan_sources})
set_source_files_properties(${vulkan_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP vulkan)

# The binding is a large header, so what reads it is compiled as one unit.
set(metal_sources
    metal/archives.cpp
    metal/attachments.cpp
    metal/binding.cpp
    metal/binding_check.cpp
    metal/compiler.cpp
    metal/compiler3.cpp
    metal/compiler4.cpp
    metal/data_types.cpp
    metal/device.cpp
    metal/display_link.cpp
    metal/encoder.cpp
    metal/enums.cpp
    metal/gpu.cpp
    metal/metal3.cpp
    metal/metal4.cpp
    metal/native_shader.cpp
    metal/passes.cpp
    metal/pipeline.cpp
    metal/program.cpp
    metal/progress.cpp
    metal/recorder.cpp
    metal/reflection.cpp
    metal/resources.cpp
    metal/shader.cpp
    metal/swap_chain.cpp
    metal/transfers.cpp
    metal/translated_shader.cpp
    metal/variants.cpp
)
target_sources(planish PRIVATE ${metal_sources})
set_target_properties(planish PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${metal_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP metal)
