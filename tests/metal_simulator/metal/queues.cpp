// Queues and command buffers, with Metal 4's allocators and residency sets.
#include <algorithm>
#include <map>
#include <semaphore>

#include "metal_simulator/metal/encoder.h"

namespace planish::simulator {
namespace {

std::unique_ptr<Recording> close_recording(std::unique_ptr<Recording>& recording) {
    require(recording != nullptr, Rule::buffer_state, "the command buffer is not open");
    require(!recording->has_open_encoder, Rule::encoder_open, "an encoder is still open");
    return std::move(recording);
}

struct Queue3 : Object {
    explicit Queue3(UInteger most) : free_buffers(most) {}

    HazardTracker hazards{true};
    std::counting_semaphore<> free_buffers;
};

struct CommandBuffer : Completion {
    Recording& open() {
        require(recording != nullptr, Rule::buffer_state, "the command buffer is not open");
        return *recording;
    }

    std::unique_ptr<Recording> recording;
};

struct CommandBuffer3 : CommandBuffer {
    explicit CommandBuffer3(Queue3& owner) : queue(&owner) {
        queue->free_buffers.acquire();
        recording = std::make_unique<Recording>(false);
    }
    ~CommandBuffer3() override {
        if (recording) queue->free_buffers.release();
    }

    void commit() {
        Submission submission{.completion = this, .on_end = [this] { queue->free_buffers.release(); }};
        submission.recordings.push_back(close_recording(recording));
        submit(queue->hazards, std::move(submission));
    }

    Ref<Queue3> queue;
};

struct Allocator : Object {
    bool is_recording = false;
};

struct CommandBuffer4 : CommandBuffer {
    ~CommandBuffer4() override {
        if (allocator) allocator->is_recording = false;
    }

    void begin(Allocator& given) {
        require(!recording, Rule::buffer_state, "the command buffer is open already");
        require(!std::exchange(given.is_recording, true), Rule::allocator_in_use,
                "another command buffer is open on it");
        ended = nullptr;
        allocator = &given;
        recording = std::make_unique<Recording>(true);
        recording->hold(given);
    }

    void end() {
        ended = close_recording(recording);
        std::exchange(allocator, nullptr)->is_recording = false;
    }

    Allocator* allocator = nullptr;
    std::unique_ptr<Recording> ended;
};

struct ResidencySet : Object {
    void commit() {
        // Destroyed after the lock, since a resource may go with it.
        std::vector<Ref<Resource>> removed;
        const std::lock_guard lock(tracking_mutex());
        for (auto& [resource, is_added] : std::exchange(changes, {})) {
            if (is_added) {
                if (resident.emplace(resource, resource).second) bytes += resource->memory_bytes;
            } else {
                if (resident.erase(resource)) bytes -= resource->memory_bytes;
                removed.push_back(resource);
            }
        }
        require(bytes <= settings().working_set || macos_version() != 26, Rule::working_set, "{} bytes", bytes);
    }

    std::vector<std::pair<Ref<Resource>, bool>> changes;
    std::map<const Resource*, Ref<Resource>> resident;
    UInteger bytes = 0;
};

struct CommitOptions : Object {
    std::vector<Handler> handlers;
};

struct Queue4 : Object {
    /// A view is resident when what it views is.
    bool is_resident(const Resource* resource) const {
        const auto has_it = [&](const Ref<ResidencySet>& set) { return set->resident.contains(resource); };
        return resource && (std::ranges::any_of(sets, has_it) || is_resident(resource->parent));
    }

    void require_resident(const std::vector<Resource*>& resources) const {
        const std::lock_guard lock(tracking_mutex());
        for (const Resource* resource : resources) {
            require(resource->storage == Storage::memoryless || is_resident(resource), Rule::not_resident, "{}",
                    *resource);
        }
    }

    void add_set(ResidencySet& set) {
        const std::lock_guard lock(tracking_mutex());
        checked_index(sets.size(), 32);
        sets.emplace_back(&set);
    }

    void commit(Object* const* buffers, UInteger count, CommitOptions& options) {
        Submission submission{.completion = make<Completion>("MTL4CommitFeedback")};
        submission.completion->handlers = std::exchange(options.handlers, {});
        std::vector<Resource*> resources;
        for (Object* given : std::span(buffers, count)) {
            auto& buffer = receive<CommandBuffer4&>(given);
            require(buffer.ended != nullptr, Rule::buffer_state, "the command buffer is not ended, or was committed");
            for (Object* object : buffer.ended->held) {
                if (auto* resource = dynamic_cast<Resource*>(object)) resources.push_back(resource);
            }
            submission.recordings.push_back(std::move(buffer.ended));
        }
        require_resident(resources);
        submission.on_end = [self = Ref(this), resources] { self->require_resident(resources); };
        submit(hazards, std::move(submission));
    }

    HazardTracker hazards{false};
    std::vector<Ref<ResidencySet>> sets;
};

void define_metal4_queues() {
    Methods<Object>{"MTLDevice"}
        .metal4()
        .method("newMTL4CommandQueue", [](Object&) { return make<Queue4>("MTL4CommandQueue"); })
        .method("newCommandBuffer", [](Object&) { return make<CommandBuffer4>("MTL4CommandBuffer"); })
        .method("newCommandAllocator", [](Object&) { return make<Allocator>("MTL4CommandAllocator"); })
        .method("newResidencySetWithDescriptor:error:", [](Object&, Object& descriptor, Object**) {
            require(descriptor.is("MTLResidencySetDescriptor"), Rule::wrong_class, "given {}", descriptor);
            return make<ResidencySet>("MTLResidencySet");
        });
    define_class<Object>("MTLResidencySetDescriptor");
    define_protocol<ResidencySet>("MTLResidencySet")
        .method("addAllocation:",
                [](ResidencySet& self, Resource& resource) { self.changes.emplace_back(&resource, true); })
        .method("removeAllocation:",
                [](ResidencySet& self, Resource& resource) { self.changes.emplace_back(&resource, false); })
        .method<&ResidencySet::commit>("commit");
    define_protocol<Allocator>("MTL4CommandAllocator").method("reset", [](Allocator& self) {
        require(self.unretained_uses == 0, Rule::allocator_in_use, "its commands have not ended");
    });
    define_protocol<CommandBuffer4>("MTL4CommandBuffer")
        .method<&CommandBuffer4::begin>("beginCommandBufferWithAllocator:")
        .method<&CommandBuffer4::end>("endCommandBuffer");
    define_class<CommitOptions>("MTL4CommitOptions")
        .method("addFeedbackHandler:",
                [](CommitOptions& self, const Block* block) { self.handlers.push_back(copy_block(block)); });
    define_protocol<Completion>("MTL4CommitFeedback");
    define_protocol<Queue4>("MTL4CommandQueue")
        .method<&Queue4::add_set>("addResidencySet:")
        .method<&Queue4::commit>("commit:count:options:");
}

}  // namespace

void define_queues() {
    define_metal4_queues();
    Methods<Object>{"MTLDevice"}.method("newCommandQueueWithMaxCommandBufferCount:",
                                        [](Object&, UInteger most) { return make<Queue3>("MTLCommandQueue", most); });
    define_protocol<Queue3>("MTLCommandQueue").method("commandBuffer", [](Queue3& self) {
        return make<CommandBuffer3>("MTLCommandBuffer", self);
    });
    define_protocol<CommandBuffer3>("MTLCommandBuffer")
        .method("blitCommandEncoder",
                [](CommandBuffer& self) { return make<Encoder>("MTLBlitCommandEncoder", self.open()); })
        .method("addCompletedHandler:",
                [](CommandBuffer& self, const Block* block) {
                    self.open();
                    self.handlers.push_back(copy_block(block));
                })
        .method<&CommandBuffer3::commit>("commit");
    Methods<CommandBuffer>{"MTLCommandBuffer", "MTL4CommandBuffer"}
        .method("renderCommandEncoderWithDescriptor:",
                [](CommandBuffer& self, Object& pass) { return new_render_encoder(self.open(), pass); })
        .method("computeCommandEncoder", [](CommandBuffer& self) { return new_compute_encoder(self.open()); });
    Methods<Completion>{"MTLCommandBuffer", "MTL4CommitFeedback"}
        .getter<&Completion::error>("error")
        .getter<&Completion::end_time>("GPUEndTime");
}

}  // namespace planish::simulator
