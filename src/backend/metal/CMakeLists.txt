# The binding is a large header, so what reads it is compiled as one unit.
set(metal_sources
    binding/binding.cpp
    binding/binding_check.cpp
    compile/archiver_folder.cpp
    compile/archives.cpp
    compile/compiler.cpp
    compile/compiler3.cpp
    compile/compiler4.cpp
    compile/data_types.cpp
    compile/native_shader.cpp
    compile/pipeline.cpp
    compile/program.cpp
    compile/reflection.cpp
    compile/shader.cpp
    compile/translated_shader.cpp
    compile/variants.cpp
    device.cpp
    display_link.cpp
    encode/attachments.cpp
    encode/builtin_shaders.cpp
    encode/encoder.cpp
    encode/indirect_draws.cpp
    encode/metal3.cpp
    encode/metal4.cpp
    encode/passes.cpp
    encode/progress.cpp
    encode/recorder.cpp
    encode/transfers.cpp
    enums.cpp
    gpu.cpp
    resources.cpp
    swap_chain.cpp
)
target_sources(planish PRIVATE ${metal_sources})
set_source_files_properties(${metal_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP metal)
