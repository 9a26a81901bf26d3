#pragma once

#include <memory>

#include "backend/swap_chain.h"
#include "backend/vulkan/gpu.h"

namespace planish::backend::vulkan {

/// An image that a device and its sibling can both use. If they are two logical devices, they share its memory through
/// VK_KHR_external_memory_fd.
class SharedImage : public std::enable_shared_from_this<SharedImage> {
public:
    static Created<SharedImage> create(const Gpu& gpu, const FrameDesc& desc);

    /// The same image on the sibling. It keeps the memory alive by itself. This one must be in a shared_ptr.
    Result<std::shared_ptr<const SharedImage>> open_on(const Gpu& other) const;

    SharedImage(const Gpu& gpu, const FrameDesc& desc) : gpu_(gpu), desc_(desc) {}
    SharedImage(const SharedImage&) = delete;
    SharedImage& operator=(const SharedImage&) = delete;
    ~SharedImage();

    NativeTexture native() const { return {reinterpret_cast<uint64_t>(image_)}; }

private:
    VkResult create_image();
    /// `sharing` is the structure that exports or imports, or null.
    VkResult allocate(const void* sharing);

    const Gpu& gpu_;
    FrameDesc desc_;
    VkImage image_ = VK_NULL_HANDLE;
    VkDeviceMemory memory_ = VK_NULL_HANDLE;
};

}  // namespace planish::backend::vulkan
