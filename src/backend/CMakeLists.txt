target_sources(planish PRIVATE
    backend.cpp
    format.cpp
    vulkan/allocator.cpp
    vulkan/api.cpp
    vulkan/descriptor_cache.cpp
    vulkan/device.cpp
    vulkan/encoder.cpp
    vulkan/enums.cpp
    vulkan/gpu.cpp
    vulkan/layouts.cpp
    vulkan/pipeline.cpp
    vulkan/resources.cpp
    vulkan/shader.cpp
    vulkan/spirv_patch.cpp
    vulkan/transfers.cpp
)
