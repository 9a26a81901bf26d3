#include "backend/vulkan/shared_image.h"

#include <unistd.h>

#include <bit>

#include "backend/vulkan/enums.h"

namespace planish::backend::vulkan {
namespace {

constexpr auto opaque_fd = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;

}  // namespace

Created<SharedImage> SharedImage::create(const Gpu& gpu, const FrameDesc& desc) {
    auto image = std::make_unique<SharedImage>(gpu, desc);
    const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, nullptr, opaque_fd};
    VkResult result = image->create_image();
    if (result >= 0) result = image->allocate(gpu.exports_frames() ? &exported : nullptr);
    if (result < 0) return failure(result, "creating a window's frame");
    return {std::move(image)};
}

Result<std::shared_ptr<const SharedImage>> SharedImage::open_on(const Gpu& other) const {
    if (!gpu_.exports_frames()) return shared_from_this();
    auto image = std::make_shared<SharedImage>(other, desc_);
    const VkMemoryGetFdInfoKHR request{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, memory_, opaque_fd};
    VkImportMemoryFdInfoKHR imported{VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, nullptr, opaque_fd, -1};
    VkResult result = image->create_image();
    if (result >= 0) result = gpu_.vkGetMemoryFdKHR(gpu_.device, &request, &imported.fd);
    if (result >= 0) result = image->allocate(&imported);
    // Only an import that succeeds takes the descriptor.
    if (!image->memory_ && imported.fd >= 0) close(imported.fd);
    if (result < 0) return failure(result, "passing a frame to its window");
    return std::shared_ptr<const SharedImage>(std::move(image));
}

SharedImage::~SharedImage() {
    gpu_.vkDestroyImage(gpu_.device, image_, nullptr);
    gpu_.vkFreeMemory(gpu_.device, memory_, nullptr);
}

VkResult SharedImage::create_image() {
    const VkExternalMemoryImageCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, nullptr,
                                                   opaque_fd};
    VkImageCreateInfo create{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                             .pNext = gpu_.exports_frames() ? &external : nullptr,
                             .imageType = VK_IMAGE_TYPE_2D,
                             .format = to_vulkan(desc_.format),
                             .extent = {desc_.size.width, desc_.size.height, 1},
                             .mipLevels = 1,
                             .arrayLayers = 1,
                             .samples = VK_SAMPLE_COUNT_1_BIT,
                             .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    if (to_linear(desc_.format) != desc_.format) create.flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT;
    return gpu_.make(gpu_.vkCreateImage, create, image_);
}

VkResult SharedImage::allocate(const void* sharing) {
    VkMemoryRequirements needs;
    gpu_.vkGetImageMemoryRequirements(gpu_.device, image_, &needs);
    VkPhysicalDeviceMemoryProperties memory;
    gpu_.vkGetPhysicalDeviceMemoryProperties(gpu_.adapter, &memory);
    // An import must have the export's size and type, which it does as both are found the same way. The specification
    // promises that some allowed type is device-local.
    uint32_t types = needs.memoryTypeBits;
    while (!(memory.memoryTypes[std::countr_zero(types)].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)) {
        types &= types - 1;
    }
    const VkMemoryDedicatedAllocateInfo dedicated{VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, sharing, image_};
    const VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &dedicated, needs.size,
                                       uint32_t(std::countr_zero(types))};
    const VkResult result = gpu_.make(gpu_.vkAllocateMemory, request, memory_);
    return result < 0 ? result : gpu_.vkBindImageMemory(gpu_.device, image_, memory_, 0);
}

}  // namespace planish::backend::vulkan
