#pragma once

#include <ostream>
#include <string>

#include "backend/metal/native_test.h"
#include "backend/metal/staged.h"

namespace planish::test {

using simulator::counts;
using simulator::settings;

struct Compiles {
    uint64_t libraries = 0, pipelines = 0, binary_functions = 0;

    static Compiles so_far() { return {counts().libraries, counts().pipelines, counts().binary_functions}; }
    bool operator==(const Compiles&) const = default;
    friend std::ostream& operator<<(std::ostream& out, const Compiles& of) {
        return out << of.libraries << " libraries, " << of.pipelines << " pipelines, " << of.binary_functions
                   << " functions";
    }
};

class MetalCompiles : public NativeTest {
protected:
    MetalCompiles() {
        desc_.stalls = StallPolicy::wait;
        desc_.interpreter = Interpreter::never;
        desc_.linking = Linking::whole;
    }

    /// Shader validation would keep pipelines out of archives.
    Result<Device> open(DeviceDesc desc) override { return Device::create(desc); }

    template <typename Work>
    Compiles compiles_of(const Work& work) {
        const Compiles before = Compiles::so_far();
        work();
        gpu().finish();
        device().wait_for_compiles();
        const Compiles after = Compiles::so_far();
        return {after.libraries - before.libraries, after.pipelines - before.pipelines,
                after.binary_functions - before.binary_functions};
    }

    Rgba drawn() {
        const Texture out = target();
        gpu().set_target(out);
        gpu().draw(3);
        return read<Rgba>(out)[0];
    }

    Shader kernel(uint32_t threads, const ShaderDesc& desc = {}) {
        const std::string hlsl = "[numthreads(" + std::to_string(threads) + ", 1, 1)] void main() {}";
        const Shader made = device().create_shader(compile(hlsl, Stage::compute), desc).value();
        gpu().set_shader(Stage::compute, made);
        gpu().dispatch(1);
        gpu().finish();
        return made;
    }
};

}  // namespace planish::test
