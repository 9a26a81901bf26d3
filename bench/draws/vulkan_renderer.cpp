// The floor: Vulkan written for this one workload. It tracks nothing and checks nothing, its descriptor sets are made
// ahead, and its shaders are SPIR-V before it starts.
#include <cstdint>
#include <cstring>

#include "renderer.h"
#include "sprite.frag.h"
#include "sprite.vert.h"
#include "vulkan_gpu.h"

namespace planish::bench {
namespace {

constexpr VkBlendFactor vulkan_blend_factors[blend_count] = {
    VK_BLEND_FACTOR_ZERO,      VK_BLEND_FACTOR_ONE,
    VK_BLEND_FACTOR_SRC_COLOR, VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR,
    VK_BLEND_FACTOR_SRC_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
    VK_BLEND_FACTOR_DST_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA};

/// The ring holds each draw's uniforms, then each draw's quad, then the plain quad.
constexpr uint32_t ring_uniform_stride = 256;
constexpr VkDeviceSize ring_quads = draws_per_frame * ring_uniform_stride;
constexpr VkDeviceSize ring_plain_quad = ring_quads + draws_per_frame * sizeof(Quad);

constexpr VkImageUsageFlags sampled_usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
constexpr VkImageUsageFlags target_usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;

VkBufferImageCopy whole(const Image& image, VkDeviceSize offset = 0) {
    return {offset, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, {image.size.width, image.size.height, 1}};
}

class VulkanRenderer final : public Renderer {
public:
    explicit VulkanRenderer(const std::string& device_name) : name_(device_name), gpu_(device_name) {
        create_layouts();
        for (Turn& turn : turns_) create_turn(turn);
        create_images();
    }

    std::string device_name() const override { return name_; }

    /// A pipeline needs the blend state, which a Direct3D 11 renderer learns only at the draw.
    void add_shader(uint32_t /*index*/) override { pipelines_.emplace_back(); }

    void wait_for_turn() override { check(vkWaitForFences(gpu_.device, 1, &turn().fence, VK_TRUE, UINT64_MAX)); }

    void draw(const Frame& frame) override {
        begin_commands();
        set_state(targets_[0], frame, frame.change == Change::vertices ? ring_quads : ring_plain_quad);
        begin_pass(targets_[0], VK_ATTACHMENT_LOAD_OP_CLEAR);
        uint32_t index = 0;
        for (const Draw& draw : frame.draws) {
            uint32_t first_vertex = 0;
            if (frame.change == Change::shader) {
                bind_pipeline_(commands_, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline(draw.shader, frame.blend));
            } else if (frame.change == Change::target && index > 0) {
                end_rendering_(commands_);
                if (draw.target == 0) order_attachment_writes();
                begin_pass(targets_[draw.target],
                           index < target_count ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_LOAD);
            } else if (frame.change == Change::vertices) {
                first_vertex = index * 4;
                std::memcpy(turn().ring.data + ring_quads + index * sizeof(Quad), &draw.quad, sizeof(Quad));
            }
            draw_quad(draw.uniforms, index++, texture_sets_[draw.texture], first_vertex);
        }
        end_rendering_(commands_);
        submit();
    }

    void stream(const VideoFrame& in, VideoFrame& out) override {
        Turn& now = turn();
        if (now.downloading) std::memcpy(out.data(), now.download.data, video_bytes);
        std::memcpy(now.upload.data, in.data(), video_bytes);
        begin_commands();
        upload(video_texture_, 0);
        order_everything();
        set_state(video_target_, {}, ring_plain_quad);
        begin_pass(video_target_, VK_ATTACHMENT_LOAD_OP_DONT_CARE);
        draw_quad(full_screen_uniforms(), 0, video_set_, 0);
        end_rendering_(commands_);
        download(video_target_, now.download);
        now.downloading = true;
        submit();
    }

    void finish() override { check(vkQueueWaitIdle(gpu_.queue)); }

    Pixels read_target(uint32_t target) override {
        wait_for_turn();
        begin_commands();
        download(targets_[target], picture_);
        submit();
        finish();
        return {picture_.data, picture_.data + target_size * target_size * 4};
    }

private:
    /// What one frame in flight owns.
    struct Turn {
        VkCommandPool pool{};
        VkCommandBuffer commands{};
        VkFence fence{};
        HostBuffer ring, upload, download;
        VkDescriptorSet uniforms{};
        bool downloading = false;
    };

    Turn& turn() { return turns_[turn_]; }

    void create_layouts() {
        const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, frames_in_flight},
                                              {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, texture_count + 1}};
        const uint32_t sets = frames_in_flight + texture_count + 1;
        descriptor_pool_ = gpu_.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                       {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, {}, 0, sets, 2, sizes});
        for (uint32_t set = 0; set < 2; ++set) {
            const VkDescriptorSetLayoutBinding binding{0, sizes[set].type, 1, VK_SHADER_STAGE_ALL_GRAPHICS};
            set_layouts_[set] = gpu_.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                            {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, {}, 0, 1, &binding});
        }
        layout_ = gpu_.create(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                              {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, {}, 0, 2, set_layouts_.data()});
        sampler_ = gpu_.create(vkCreateSampler, vkDestroySampler, {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO});
        vertex_module_ =
            gpu_.create(vkCreateShaderModule, vkDestroyShaderModule,
                        {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, {}, 0, sizeof(sprite_vert), sprite_vert});
        fragment_module_ =
            gpu_.create(vkCreateShaderModule, vkDestroyShaderModule,
                        {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, {}, 0, sizeof(sprite_frag), sprite_frag});
    }

    /// Set 0 takes a buffer, and set 1 an image.
    VkDescriptorSet create_set(VkBuffer buffer, VkImageView view) {
        const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                               descriptor_pool_, 1, &set_layouts_[buffer ? 0 : 1]};
        const VkDescriptorBufferInfo range{buffer, 0, sizeof(Uniforms)};
        const VkDescriptorImageInfo image{sampler_, view, VK_IMAGE_LAYOUT_GENERAL};
        VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .descriptorCount = 1,
                                   .descriptorType = buffer ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC
                                                            : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                   .pImageInfo = &image,
                                   .pBufferInfo = &range};
        check(vkAllocateDescriptorSets(gpu_.device, &info, &write.dstSet));
        vkUpdateDescriptorSets(gpu_.device, 1, &write, 0, nullptr);
        return write.dstSet;
    }

    void create_turn(Turn& turn) {
        turn.pool = gpu_.create(vkCreateCommandPool, vkDestroyCommandPool,
                                {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, {}, 0, gpu_.family});
        const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, turn.pool,
                                               VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
        check(vkAllocateCommandBuffers(gpu_.device, &info, &turn.commands));
        turn.fence = gpu_.create(vkCreateFence, vkDestroyFence,
                                 {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, {}, VK_FENCE_CREATE_SIGNALED_BIT});
        turn.ring = gpu_.create_buffer(ring_plain_quad + sizeof(Quad),
                                       VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT,
                                       VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
        std::memcpy(turn.ring.data + ring_plain_quad, &plain_quad, sizeof(Quad));
        turn.uniforms = create_set(turn.ring.buffer, VK_NULL_HANDLE);
        turn.upload = gpu_.create_buffer(video_bytes, VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
        turn.download = create_download(video_bytes);
    }

    HostBuffer create_download(VkDeviceSize size) {
        return gpu_.create_buffer(size, VK_BUFFER_USAGE_TRANSFER_DST_BIT, VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    }

    Image create_image(uint32_t width, uint32_t height, VkImageUsageFlags usage) {
        const Image image = gpu_.create_image(width, height, usage);
        const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                           .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                           .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                           .image = image.image,
                                           .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
        pipeline_barrier_(commands_, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                          nullptr, 0, nullptr, 1, &barrier);
        return image;
    }

    void create_images() {
        picture_ = create_download(target_size * target_size * 4);
        begin_commands();
        for (uint32_t i = 0; i < texture_count; ++i) {
            const Image texture = create_image(cell_size, cell_size, sampled_usage);
            const Pixels pixels = texture_pixels(i);
            std::memcpy(turn().upload.data + i * pixels.size(), pixels.data(), pixels.size());
            upload(texture, i * pixels.size());
            texture_sets_[i] = create_set(VK_NULL_HANDLE, texture.view);
        }
        for (Image& target : targets_) target = create_image(target_size, target_size, target_usage);
        video_texture_ = create_image(video_width, video_height, sampled_usage);
        video_target_ = create_image(video_width, video_height, target_usage);
        video_set_ = create_set(VK_NULL_HANDLE, video_texture_.view);
        submit();
    }

    VkPipeline pipeline(uint32_t shader, Blend blend) {
        VkPipeline& pipeline = pipelines_[shader][size_t(blend)];
        if (!pipeline) pipeline = create_pipeline(shader_gain(shader), blend);
        return pipeline;
    }

    VkPipeline create_pipeline(float gain, Blend blend) {
        const VkSpecializationMapEntry entry{0, 0, sizeof(gain)};
        const VkSpecializationInfo constants{1, &entry, sizeof(gain), &gain};
        constexpr auto stage_type = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
        const VkPipelineShaderStageCreateInfo stages[] = {
            {stage_type, nullptr, 0, VK_SHADER_STAGE_VERTEX_BIT, vertex_module_, "main"},
            {stage_type, nullptr, 0, VK_SHADER_STAGE_FRAGMENT_BIT, fragment_module_, "main", &constants}};
        const VkVertexInputBindingDescription binding{0, sizeof(Vertex)};
        const VkVertexInputAttributeDescription attributes[] = {{0, 0, VK_FORMAT_R32G32_SFLOAT, 0},
                                                                {1, 0, VK_FORMAT_R32G32_SFLOAT, 8}};
        const VkPipelineVertexInputStateCreateInfo input{
            VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, nullptr, 0, 1, &binding, 2, attributes};
        const VkPipelineInputAssemblyStateCreateInfo assembly{
            VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, {}, 0, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP};
        const VkPipelineViewportStateCreateInfo viewport{
            VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, nullptr, 1};
        const VkPipelineRasterizationStateCreateInfo raster{
            .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
        const VkPipelineMultisampleStateCreateInfo samples{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                           nullptr, 0, VK_SAMPLE_COUNT_1_BIT};
        const VkBlendFactor one = VK_BLEND_FACTOR_ONE, factor = vulkan_blend_factors[size_t(blend)];
        const VkPipelineColorBlendAttachmentState attachment{
            blend != Blend::off, one, factor, {}, one, factor, {}, 0xf};
        const VkPipelineColorBlendStateCreateInfo blending{
            VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, {}, 0, VK_FALSE, {}, 1, &attachment};
        const VkDynamicState states[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
        const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0,
                                                       2, states};
        const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
        const VkPipelineRenderingCreateInfo formats{
            VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, {}, 0, 1, &format};
        const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                                .pNext = &formats,
                                                .stageCount = 2,
                                                .pStages = stages,
                                                .pVertexInputState = &input,
                                                .pInputAssemblyState = &assembly,
                                                .pViewportState = &viewport,
                                                .pRasterizationState = &raster,
                                                .pMultisampleState = &samples,
                                                .pColorBlendState = &blending,
                                                .pDynamicState = &dynamic,
                                                .layout = layout_};
        VkPipeline pipeline{};
        check(vkCreateGraphicsPipelines(gpu_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
        gpu_.at_exit([device = gpu_.device, pipeline] { vkDestroyPipeline(device, pipeline, nullptr); });
        return pipeline;
    }

    void begin_commands() {
        commands_ = turn().commands;
        check(vkResetCommandPool(gpu_.device, turn().pool, 0));
        const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                            VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        check(vkBeginCommandBuffer(commands_, &info));
        order_everything();
    }

    void submit() {
        check(vkEndCommandBuffer(commands_));
        check(vkResetFences(gpu_.device, 1, &turn().fence));
        const VkSubmitInfo info{
            .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
        check(vkQueueSubmit(gpu_.queue, 1, &info, turn().fence));
        turn_ = (turn_ + 1) % frames_in_flight;
    }

    void order(VkPipelineStageFlags before, VkPipelineStageFlags after) {
        const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
        pipeline_barrier_(commands_, before, after, 0, 1, &barrier, 0, nullptr, 0, nullptr);
    }
    void order_everything() { order(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT); }
    void order_attachment_writes() {
        order(VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT);
    }

    void upload(const Image& image, VkDeviceSize offset) {
        const VkBufferImageCopy region = whole(image, offset);
        vkCmdCopyBufferToImage(commands_, turn().upload.buffer, image.image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    }

    void download(const Image& image, const HostBuffer& buffer) {
        order_everything();
        const VkBufferImageCopy region = whole(image);
        vkCmdCopyImageToBuffer(commands_, image.image, VK_IMAGE_LAYOUT_GENERAL, buffer.buffer, 1, &region);
        order(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT);
    }

    void set_state(const Image& target, const Frame& frame, VkDeviceSize vertices) {
        const auto width = float(target.size.width), height = float(target.size.height);
        const VkViewport y_up{0, height, width, -height, 0, 1};
        const VkRect2D scissor{{}, target.size};
        vkCmdSetViewport(commands_, 0, 1, &y_up);
        vkCmdSetScissor(commands_, 0, 1, &scissor);
        bind_pipeline_(commands_, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline(frame.shader, frame.blend));
        vkCmdBindVertexBuffers(commands_, 0, 1, &turn().ring.buffer, &vertices);
    }

    void begin_pass(const Image& target, VkAttachmentLoadOp load) {
        const VkRenderingAttachmentInfo attachment{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                                   .imageView = target.view,
                                                   .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                                   .loadOp = load};
        const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO, {}, 0, {{}, target.size}, 1, 0, 1, &attachment};
        begin_rendering_(commands_, &info);
    }

    void draw_quad(const Uniforms& uniforms, uint32_t index, VkDescriptorSet texture, uint32_t first_vertex) {
        const uint32_t offset = index * ring_uniform_stride;
        std::memcpy(turn().ring.data + offset, &uniforms, sizeof(Uniforms));
        const VkDescriptorSet sets[] = {turn().uniforms, texture};
        bind_sets_(commands_, VK_PIPELINE_BIND_POINT_GRAPHICS, layout_, 0, 2, sets, 1, &offset);
        draw_(commands_, 4, 1, first_vertex, 0);
    }

    std::string name_;
    VulkanGpu gpu_;
    PFN_vkCmdBeginRendering begin_rendering_ = gpu_.load<PFN_vkCmdBeginRendering>("vkCmdBeginRendering");
    PFN_vkCmdEndRendering end_rendering_ = gpu_.load<PFN_vkCmdEndRendering>("vkCmdEndRendering");
    PFN_vkCmdPipelineBarrier pipeline_barrier_ = gpu_.load<PFN_vkCmdPipelineBarrier>("vkCmdPipelineBarrier");
    PFN_vkCmdBindPipeline bind_pipeline_ = gpu_.load<PFN_vkCmdBindPipeline>("vkCmdBindPipeline");
    PFN_vkCmdBindDescriptorSets bind_sets_ = gpu_.load<PFN_vkCmdBindDescriptorSets>("vkCmdBindDescriptorSets");
    PFN_vkCmdDraw draw_ = gpu_.load<PFN_vkCmdDraw>("vkCmdDraw");

    VkDescriptorPool descriptor_pool_{};
    std::array<VkDescriptorSetLayout, 2> set_layouts_{};
    VkPipelineLayout layout_{};
    VkSampler sampler_{};
    VkShaderModule vertex_module_{}, fragment_module_{};
    std::vector<std::array<VkPipeline, blend_count>> pipelines_;
    std::array<VkDescriptorSet, texture_count> texture_sets_{};
    std::array<Image, target_count> targets_;
    Image video_texture_, video_target_;
    VkDescriptorSet video_set_{};
    HostBuffer picture_;
    std::array<Turn, frames_in_flight> turns_;
    uint32_t turn_ = 0;
    VkCommandBuffer commands_{};
};

}  // namespace

std::unique_ptr<Renderer> make_vulkan_renderer(const std::string& device_name) {
    return std::make_unique<VulkanRenderer>(device_name);
}

}  // namespace planish::bench
