// Samplers and depth-stencil states.
#include "metal_simulator/metal/resources.h"

namespace planish::simulator {
namespace {

struct SamplerDescriptor : Object, air::Sampler {
    UInteger anisotropy = 1;
    bool supports_argument_buffers = false;

    template <size_t axis>
    void set_address(UInteger mode) {
        address[axis] = checked_enumerator(mode, Address::border);
    }
};

struct StencilDescriptor : Object, StencilState {};

struct DepthStencilDescriptor : Object, DepthStencilTests {
    /// The property copies.
    template <StencilState DepthStencilTests::*face>
    void set_face(StencilDescriptor* stencil) {
        this->*face = stencil ? *static_cast<StencilState*>(stencil) : StencilState{};
    }
};

Ref<Sampler> new_sampler(Object& /*device*/, SamplerDescriptor& descriptor) {
    require(descriptor.anisotropy >= 1 && descriptor.anisotropy <= 16, Rule::sampler_state, "maxAnisotropy is {}",
            descriptor.anisotropy);
    require(descriptor.min_lod <= descriptor.max_lod, Rule::sampler_state, "lodMinClamp is above lodMaxClamp");
    Ref<Sampler> sampler = make<Sampler>("MTLSamplerState");
    sampler->state = descriptor;
    sampler->supports_argument_buffers = descriptor.supports_argument_buffers;
    return sampler;
}

Ref<DepthStencilState> new_depth_stencil_state(Object& /*device*/, DepthStencilDescriptor& descriptor) {
    Ref<DepthStencilState> state = make<DepthStencilState>("MTLDepthStencilState");
    state->tests = descriptor;
    return state;
}

}  // namespace

void define_states() {
    Methods<Object>{"MTLDevice"}
        .method<new_sampler>("newSamplerStateWithDescriptor:")
        .method<new_depth_stencil_state>("newDepthStencilStateWithDescriptor:");

    using Sampling = SamplerDescriptor;
    define_class<Sampling>("MTLSamplerDescriptor")
        .choice<&Sampling::min_filter, Sampling::Filter::linear>("setMinFilter:")
        .choice<&Sampling::mag_filter, Sampling::Filter::linear>("setMagFilter:")
        .choice<&Sampling::mip_filter, Sampling::MipFilter::linear>("setMipFilter:")
        .choice<&Sampling::border, Sampling::Border::opaque_white>("setBorderColor:")
        .choice<&Sampling::compare, Compare::always>("setCompareFunction:")
        .method<&Sampling::set_address<0>>("setSAddressMode:")
        .method<&Sampling::set_address<1>>("setTAddressMode:")
        .method<&Sampling::set_address<2>>("setRAddressMode:")
        .setter<&Sampling::anisotropy>("setMaxAnisotropy:")
        .setter<&Sampling::min_lod>("setLodMinClamp:")
        .setter<&Sampling::max_lod>("setLodMaxClamp:")
        .setter<&Sampling::supports_argument_buffers>("setSupportArgumentBuffers:");
    define_protocol<Sampler>("MTLSamplerState").method("gpuResourceID", [](Sampler& self) {
        require(self.supports_argument_buffers, Rule::sampler_state, "supportArgumentBuffers is off");
        return ResourceId{self.address};
    });

    define_class<StencilDescriptor>("MTLStencilDescriptor")
        .choice<&StencilState::compare, Compare::always>("setStencilCompareFunction:")
        .choice<&StencilState::fail, StencilOp::decrement>("setStencilFailureOperation:")
        .choice<&StencilState::depth_fail, StencilOp::decrement>("setDepthFailureOperation:")
        .choice<&StencilState::pass, StencilOp::decrement>("setDepthStencilPassOperation:")
        .setter<&StencilState::read_mask>("setReadMask:")
        .setter<&StencilState::write_mask>("setWriteMask:");
    define_class<DepthStencilDescriptor>("MTLDepthStencilDescriptor")
        .choice<&DepthStencilTests::depth, Compare::always>("setDepthCompareFunction:")
        .setter<&DepthStencilTests::depth_write>("setDepthWriteEnabled:")
        .method<&DepthStencilDescriptor::set_face<&DepthStencilTests::front>>("setFrontFaceStencil:")
        .method<&DepthStencilDescriptor::set_face<&DepthStencilTests::back>>("setBackFaceStencil:");
    define_protocol<DepthStencilState>("MTLDepthStencilState");
}

}  // namespace planish::simulator
