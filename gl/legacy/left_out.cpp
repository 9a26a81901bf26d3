/// The first calls of features that Planish does not have. An old program may make them without asking whether it can,
/// and its user should learn why the picture is wrong.
#include "api/entry_point.h"

namespace planish::gl {
namespace {

template <detail::CallName feature, typename Prototype>
struct LeftOut;

template <detail::CallName feature, typename... Arguments>
struct LeftOut<feature, void(Arguments...)> {
    static void call(Context&, Arguments...) {
        say_left_out(feature.text);
        fail(GL_INVALID_OPERATION, "this OpenGL leaves out {}", feature.text);
    }
};

#define GL_LEFT_OUT(name, feature) GL_ENTRY(name, LeftOut<feature, decltype(::name)>::call, kind::legacy)

const Table<EntryPoint> left_out_calls = {
    GL_LEFT_OUT(glColorTable, "the imaging subset"),
    GL_LEFT_OUT(glCopyColorTable, "the imaging subset"),
    GL_LEFT_OUT(glConvolutionFilter1D, "the imaging subset"),
    GL_LEFT_OUT(glConvolutionFilter2D, "the imaging subset"),
    GL_LEFT_OUT(glSeparableFilter2D, "the imaging subset"),
    GL_LEFT_OUT(glHistogram, "the imaging subset"),
    GL_LEFT_OUT(glMinmax, "the imaging subset"),
    GL_LEFT_OUT(glGetnColorTable, "the imaging subset"),
    GL_LEFT_OUT(glGetnConvolutionFilter, "the imaging subset"),
    GL_LEFT_OUT(glGetnSeparableFilter, "the imaging subset"),
    GL_LEFT_OUT(glGetnHistogram, "the imaging subset"),
    GL_LEFT_OUT(glGetnMinmax, "the imaging subset"),
    GL_LEFT_OUT(glColorTableEXT, "textures with palettes"),
    GL_LEFT_OUT(glGenProgramsARB, "ARB_vertex_program and ARB_fragment_program"),
    GL_LEFT_OUT(glProgramStringARB, "ARB_vertex_program and ARB_fragment_program"),
    GL_LEFT_OUT(glCombinerInputNV, "NV_register_combiners"),
    GL_LEFT_OUT(glBeginFragmentShaderATI, "ATI_fragment_shader"),
};

#undef GL_LEFT_OUT

}  // namespace
}  // namespace planish::gl
