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

void CommandList::set_pipeline(size_t at, const Pipeline* pipeline) {
    if (pipeline) {
        reinterpret_cast<SetPipeline*>(&bytes_[at + sizeof(Header)])->pipeline = pipeline;
        return;
    }
    constexpr Op dependents[] = {Op::Bind,     Op::SetVertexBuffer, Op::Draw, Op::DrawIndexed, Op::DrawIndirect,
                                 Op::Dispatch, Op::DispatchIndirect};
    const auto header = [&]() -> Header& { return *reinterpret_cast<Header*>(&bytes_[at]); };
    header().op = Op::dropped;
    for (; at < size_ && header().op != Op::SetPipeline; at += header().bytes) {
        if (std::find(std::begin(dependents), std::end(dependents), header().op) != std::end(dependents))
            header().op = Op::dropped;
    }
}

void CommandList::grow(size_t bytes) {
    capacity_ = std::max({size_t{16} << 10, 2 * capacity_, size_ + bytes});
    auto larger = std::make_unique_for_overwrite<std::byte[]>(capacity_);
    std::copy_n(bytes_.get(), size_, larger.get());
    bytes_ = std::move(larger);
}

}  // namespace planish::backend
