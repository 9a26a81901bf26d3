/// The single lines of vkd3d's format. Each function throws SyntaxError for a line that it does not understand.
#pragma once

#include "shader_test/scanner.h"
#include "shader_test/script.h"

namespace planish::shader_test {

/// A line of `[test]`, after its qualifiers. `draw quad`, which stands for several steps, is not read here.
Action read_test_directive(Scanner& in);

/// `rtv 0`, `dsv`, `srv 1`, `uav 2` or `vb 0`, if one comes next.
std::optional<ResourceName> read_resource_name(Scanner& in);

void read_resource_line(Scanner& in, SetResource& resource);
void read_sampler_line(Scanner& in, SamplerDesc& sampler);
VertexAttribute read_layout_line(Scanner& in);

}  // namespace planish::shader_test
