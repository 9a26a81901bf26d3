#include "backend/backend.h"

#include <algorithm>

#include "backend/commands.h"

namespace planish::backend {

namespace vulkan {
Created<backend::Device> create_device(const DeviceDesc& desc);
}

namespace metal {
Created<backend::Device> create_device(const DeviceDesc& desc);
}

Created<Device> create_device(const DeviceDesc& desc) {
#ifdef __APPLE__
    const bool is_metal = desc.backend != Backend::vulkan;
#else
    const bool is_metal = desc.backend == Backend::metal3 || desc.backend == Backend::metal4;
#endif
    return is_metal ? metal::create_device(desc) : vulkan::create_device(desc);
}

void CommandList::append(const CommandList& other) {
    if (capacity_ - size_ < other.size_) grow(other.size_);
    std::copy_n(other.bytes_.get(), other.size_, bytes_.get() + size_);
    size_ += other.size_;
}

void CommandList::grow(size_t bytes) {
    capacity_ = std::max({size_t{16} << 10, 2 * capacity_, size_ + bytes});
    auto larger = std::make_unique_for_overwrite<std::byte[]>(capacity_);
    std::copy_n(bytes_.get(), size_, larger.get());
    bytes_ = std::move(larger);
}

}  // namespace planish::backend
