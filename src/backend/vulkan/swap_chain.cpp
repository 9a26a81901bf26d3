// Presentation on Vulkan.
//
// vkQueuePresentKHR may block for as long as the window system likes, and it needs its queue to itself. Many drivers
// have one graphics queue for each device. So every window has a logical device of its own, and its frames reach that
// through shared memory. Where the driver cannot share memory, windows take turns with the device at its own queue.
#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <utility>

#include "backend/painter.h"
#include "backend/vulkan/device.h"
#include "backend/vulkan/shared_image.h"
#include "backend/vulkan/surface.h"
#include "backend/vulkan/wayland_pacer.h"

namespace planish::backend::vulkan {
namespace {

struct DisplayFormat {
    ColorSpace space;
    VkColorSpaceKHR vulkan_space;
    VkFormat vulkan_format;
    Format format;  ///< It has the same channels, though perhaps in another order.
};

constexpr auto srgb_space = VK_COLOR_SPACE_SRGB_NONLINEAR_KHR, hdr10_space = VK_COLOR_SPACE_HDR10_ST2084_EXT;

/// The best of each space comes first. A surface that has an sRGB format must have its unorm twin too.
constexpr DisplayFormat display_formats[] = {
    {ColorSpace::srgb, srgb_space, VK_FORMAT_B8G8R8A8_UNORM, Format::bgra8_unorm},
    {ColorSpace::srgb, srgb_space, VK_FORMAT_R8G8B8A8_UNORM, Format::rgba8_unorm},
    {ColorSpace::srgb, srgb_space, VK_FORMAT_A2B10G10R10_UNORM_PACK32, Format::rgb10a2_unorm},
    {ColorSpace::srgb, srgb_space, VK_FORMAT_A2R10G10B10_UNORM_PACK32, Format::rgb10a2_unorm},
    {ColorSpace::srgb, srgb_space, VK_FORMAT_R5G6B5_UNORM_PACK16, Format::b5g6r5_unorm},
    {ColorSpace::scrgb, VK_COLOR_SPACE_EXTENDED_SRGB_LINEAR_EXT, VK_FORMAT_R16G16B16A16_SFLOAT, Format::rgba16_float},
    {ColorSpace::hdr10, hdr10_space, VK_FORMAT_A2B10G10R10_UNORM_PACK32, Format::rgb10a2_unorm},
    {ColorSpace::hdr10, hdr10_space, VK_FORMAT_A2R10G10B10_UNORM_PACK32, Format::rgb10a2_unorm},
    {ColorSpace::hdr10, hdr10_space, VK_FORMAT_R16G16B16A16_UNORM, Format::rgba16_unorm},
    {ColorSpace::hdr10, hdr10_space, VK_FORMAT_R16G16B16A16_SFLOAT, Format::rgba16_float},
};

Result<SwapResult> swap_result(VkResult result, std::string_view doing) {
    switch (result) {
    case VK_TIMEOUT:
    case VK_NOT_READY: return SwapResult::timed_out;
    case VK_ERROR_OUT_OF_DATE_KHR: return SwapResult::outdated;
    case VK_ERROR_SURFACE_LOST_KHR: return Error{ErrorCode::window_closed, "the native window does not exist"};
    case VK_ERROR_NATIVE_WINDOW_IN_USE_KHR:
        return Error{ErrorCode::invalid_argument, "something else presents to this window; destroy that first"};
    default: return result < 0 ? Result<SwapResult>(failure(result, doing)) : SwapResult::done;
    }
}

struct ExportedFrame : SharedFrame {
    std::shared_ptr<const SharedImage> image;
    /// Lets the swap chain see when the frame has gone.
    std::shared_ptr<bool> life = std::make_shared<bool>();
};

/// The window's side of a frame. Only the window's thread makes or destroys one, as a driver may hold a lock on the
/// whole device while a present blocks.
struct ImportedFrame {
    std::weak_ptr<bool> source;
    std::shared_ptr<const SharedImage> image;
    Picture picture;
};

class SwapChain final : public backend::SwapChain {
public:
    SwapChain(Device& renderer, std::unique_ptr<Gpu> gpu, VkSurfaceKHR surface, std::unique_ptr<WaylandPacer> pacer)
        : renderer_(renderer), device_(std::move(gpu)), surface_(surface), pacer_(std::move(pacer)) {}

    ~SwapChain() override {
        drain();
        if (chain_) gpu_.vkDestroySwapchainKHR(gpu_.device, chain_, nullptr);
        gpu_.vkDestroyFence(gpu_.device, image_free_, nullptr);
        gpu_.vkDestroySurfaceKHR(gpu_.instance, surface_, nullptr);
    }

    Result<> open() {
        if (!reachable() || !gpu_.has(VK_KHR_SWAPCHAIN_EXTENSION_NAME)) {
            return Error{ErrorCode::unsupported_feature,
                         fmt::format("'{}' cannot present to this window; check that it exists, and pick the display's "
                                     "GPU with DeviceDesc::adapter",
                                     gpu_.info.name)};
        }
        const VkFenceCreateInfo create{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
        return checked(gpu_.make(gpu_.vkCreateFence, create, image_free_), "creating a window");
    }

    Created<SharedFrame> create_frame(const FrameDesc& desc) override {
        auto image = SharedImage::create(renderer_.gpu(), desc);
        if (!image) return image.error();
        auto texture = renderer_.create_texture(desc.texture_desc(), (*image)->native());
        if (!texture) return texture.error();
        auto frame = std::make_unique<ExportedFrame>();
        frame->desc = desc;
        frame->texture = std::move(*texture);
        frame->image = std::move(*image);
        return {std::move(frame)};
    }

    /// Mesa's software path copies to an X11 window at once, whatever the present mode.
    bool follows_display() const override { return pacer_ || !gpu_.info.software; }

    Result<Surface> query() override {
        if (auto queried = query_capabilities(); !queried) return queried.error();
        Surface surface;
        const auto [width, height] = capabilities_.currentExtent;
        if (width != UINT32_MAX) surface.size = {width, height};
        formats_.clear();
        const auto offered =
            enumerate<VkSurfaceFormatKHR>(gpu_.vkGetPhysicalDeviceSurfaceFormatsKHR, gpu_.adapter, surface_);
        for (const DisplayFormat& row : display_formats) {
            const auto matches = [&](const VkSurfaceFormatKHR& format) {
                return format.format == row.vulkan_format && format.colorSpace == row.vulkan_space;
            };
            if (std::none_of(offered.begin(), offered.end(), matches)) continue;
            formats_.push_back(row);
            surface.color_spaces.set(size_t(row.space));
        }
        if (offered.empty()) return swap_result(VK_ERROR_SURFACE_LOST_KHR, {}).error();
        if (surface.color_spaces[size_t(ColorSpace::srgb)]) return surface;
        return Error{ErrorCode::unsupported_feature, "the window has no pixel format that Planish can draw to"};
    }

    Result<SwapResult> configure(WindowSize size, ColorSpace color_space) override {
        const DisplayFormat& format = *std::find_if(formats_.begin(), formats_.end(),
                                                    [&](const DisplayFormat& row) { return row.space == color_space; });
        const VkExtent2D least = capabilities_.minImageExtent, most = capabilities_.maxImageExtent;
        extent_ = {std::min(std::max(size.width, least.width), most.width),
                   std::min(std::max(size.height, least.height), most.height)};
        // Any other transform is a promise that the picture has already been turned to suit the display.
        constexpr auto upright = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR;
        const VkCompositeAlphaFlagsKHR alphas = capabilities_.supportedCompositeAlpha;
        const VkSwapchainCreateInfoKHR create{
            .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
            .surface = surface_,
            .minImageCount = capabilities_.minImageCount,  // Each image more is a refresh more of latency.
            .imageFormat = format.vulkan_format,
            .imageColorSpace = format.vulkan_space,
            .imageExtent = extent_,
            .imageArrayLayers = 1,
            .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
            .preTransform = capabilities_.supportedTransforms & upright ? upright : capabilities_.currentTransform,
            // The lowest bit is OPAQUE where there is that, and with an alpha of 1 the others do the same.
            .compositeAlpha = VkCompositeAlphaFlagBitsKHR(alphas & ~(alphas - 1)),
            .presentMode = pacer_ ? VK_PRESENT_MODE_MAILBOX_KHR : VK_PRESENT_MODE_FIFO_KHR,
            .clipped = VK_TRUE,
            .oldSwapchain = std::exchange(chain_, VK_NULL_HANDLE)};
        drain();
        if (std::exchange(gpu_.display_format, format.vulkan_format) != format.vulkan_format) painter_.forget_target();
        const VkResult result = gpu_.make(gpu_.vkCreateSwapchainKHR, create, chain_);
        gpu_.vkDestroySwapchainKHR(gpu_.device, create.oldSwapchain, nullptr);
        if (result < 0) return swap_result(result, "creating a swap chain");

        const auto images = enumerate<VkImage>(gpu_.vkGetSwapchainImagesKHR, gpu_.device, chain_);
        if (images.empty()) return failure(VK_ERROR_OUT_OF_HOST_MEMORY, "creating a swap chain");
        for (VkImage image : images) {
            auto picture = Picture::create(device_, {format.format, {extent_.width, extent_.height}},
                                           {reinterpret_cast<uint64_t>(image)}, ViewUse::target);
            if (!picture) return picture.error();
            images_.push_back(std::move(*picture));
        }
        return SwapResult::done;
    }

    Result<> set_shaders(const ShowShaders& shaders) override { return painter_.set_shaders(shaders); }

    Result<SwapResult> acquire(std::chrono::milliseconds timeout) override {
        if (pacer_) {
            if (auto wanted = pacer_->wait(timeout); !wanted || *wanted != SwapResult::done) return wanted;
        }
        const uint64_t nanoseconds = std::chrono::nanoseconds(timeout).count();
        if (!acquired_) {
            uint32_t index = 0;
            gpu_.vkResetFences(gpu_.device, 1, &image_free_);
            const VkResult result =
                gpu_.vkAcquireNextImageKHR(gpu_.device, chain_, nanoseconds, VK_NULL_HANDLE, image_free_, &index);
            if (result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR) acquired_ = index;
            if (auto judged = judge(result, "acquiring an image");
                !acquired_ || !judged || *judged != SwapResult::done) {
                return judged;
            }
        }
        return swap_result(gpu_.vkWaitForFences(gpu_.device, 1, &image_free_, VK_TRUE, nanoseconds),
                           "acquiring an image");
    }

    Result<SwapResult> show(const SharedFrame& frame) override {
        const auto source = open_frame(static_cast<const ExportedFrame&>(frame));
        if (!source) return source.error();
        const uint32_t index = acquired_.value_or(0);
        // The painter waits for its work, so the present needs no semaphore.
        if (auto painted = painter_.paint(**source, images_[index]); !painted) return painted.error();
        acquired_.reset();
        const VkPresentInfoKHR present{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, 0, nullptr, 1, &chain_, &index};
        if (pacer_) pacer_->request();
        std::unique_lock queue(*gpu_.queue_mutex);
        const VkResult result = gpu_.vkQueuePresentKHR(gpu_.queue, &present);
        queue.unlock();
        if (pacer_ && result < 0) pacer_->cancel();
        return judge(result, "presenting");
    }

private:
    /// Mesa answers no, without an error, for an X11 window that has been destroyed.
    bool reachable() const {
        VkBool32 supported = VK_FALSE;
        gpu_.vkGetPhysicalDeviceSurfaceSupportKHR(gpu_.adapter, gpu_.queue_family, surface_, &supported);
        return supported;
    }

    Result<SwapResult> query_capabilities() {
        if (!reachable()) return swap_result(VK_ERROR_SURFACE_LOST_KHR, {});
        return swap_result(gpu_.vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu_.adapter, surface_, &capabilities_),
                           "asking about a window");
    }

    /// A suboptimal swap chain is replaced only if the size has changed, as a new one may be no better otherwise.
    Result<SwapResult> judge(VkResult result, std::string_view doing) {
        if (result != VK_SUBOPTIMAL_KHR) return swap_result(result, doing);
        if (auto queried = query_capabilities(); !queried) return queried;
        const auto [width, height] = capabilities_.currentExtent;
        const bool resized = width != UINT32_MAX && (width != extent_.width || height != extent_.height);
        return resized ? SwapResult::outdated : SwapResult::done;
    }

    Result<const Picture*> open_frame(const ExportedFrame& frame) {
        imports_.remove_if([](const ImportedFrame& each) { return each.source.expired(); });
        for (const ImportedFrame& each : imports_) {
            if (each.source.lock() == frame.life) return &each.picture;
        }
        auto image = frame.image->open_on(gpu_);
        if (!image) return image.error();
        auto picture = Picture::create(device_, frame.desc, (*image)->native(), ViewUse::sampled);
        if (!picture) return picture.error();
        imports_.push_back({frame.life, std::move(*image), std::move(*picture)});
        return &imports_.back().picture;
    }

    /// Ends every use of the images.
    void drain() {
        if (acquired_) gpu_.vkWaitForFences(gpu_.device, 1, &image_free_, VK_TRUE, UINT64_MAX);
        acquired_.reset();
        std::unique_lock queue(*gpu_.queue_mutex);
        gpu_.vkQueueWaitIdle(gpu_.queue);
        queue.unlock();
        images_.clear();
    }

    Device& renderer_;
    Device device_;
    Gpu& gpu_ = device_.gpu();
    Painter painter_{device_};
    VkSurfaceKHR surface_;
    std::unique_ptr<WaylandPacer> pacer_;
    VkSurfaceCapabilitiesKHR capabilities_{};
    std::vector<DisplayFormat> formats_;

    VkSwapchainKHR chain_ = VK_NULL_HANDLE;
    VkExtent2D extent_{};
    std::vector<Picture> images_;
    std::optional<uint32_t> acquired_;
    VkFence image_free_ = VK_NULL_HANDLE;  ///< Signalled when the display has let go of the acquired image.
    std::list<ImportedFrame> imports_;
};

}  // namespace

Created<backend::SwapChain> Device::create_swap_chain(const NativeWindow& window) {
    std::unique_ptr<WaylandPacer> pacer;
    if (const auto* wayland = std::get_if<WaylandWindow>(&window)) {
        auto created = WaylandPacer::create(*wayland);
        if (!created) return created.error();
        pacer = std::move(*created);
    }
    const auto surface = create_surface(*gpu_, window);
    if (!surface) return surface.error();
    auto gpu = std::make_unique<Gpu>();
    if (auto opened = gpu->open_sibling(*gpu_); !opened) {
        gpu_->vkDestroySurfaceKHR(gpu_->instance, *surface, nullptr);
        return opened.error();
    }
    auto swap_chain = std::make_unique<SwapChain>(*this, std::move(gpu), *surface, std::move(pacer));
    if (auto opened = swap_chain->open(); !opened) return opened.error();
    return {std::move(swap_chain)};
}

}  // namespace planish::backend::vulkan
