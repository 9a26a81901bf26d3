add_subdirectory(msl)

# Shaders aside, this is where the tests' time goes, so it is optimised in every build.
add_library(metal_simulator_gpu STATIC
    gpu/blocks.cpp
    gpu/draw.cpp
    gpu/formats.cpp
    gpu/image.cpp
    gpu/mobile_blocks.cpp
    gpu/output.cpp
    gpu/rasteriser.cpp
    gpu/sampling.cpp
    ${PROJECT_SOURCE_DIR}/src/device/codecs/astc.cpp
    ${PROJECT_SOURCE_DIR}/src/device/codecs/etc2.cpp
)
target_compile_options(metal_simulator_gpu PRIVATE -O2 -U_GLIBCXX_ASSERTIONS -fno-math-errno)
target_compile_definitions(metal_simulator_gpu PRIVATE PLANISH_HAS_ASTCENC)
target_include_directories(metal_simulator_gpu PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(metal_simulator_gpu PUBLIC metal_simulator_msl PRIVATE astcenc::astcenc)

# Planish looks Metal's symbols up in the process, so whatever links this library has Metal. It is never installed.
add_library(metal_simulator SHARED
    metal/archives.cpp
    metal/blits.cpp
    metal/compute_encoder.cpp
    metal/descriptors.cpp
    metal/display.cpp
    metal/encoder.cpp
    metal/hazards.cpp
    metal/libraries.cpp
    metal/pipelines.cpp
    metal/pipeline_states.cpp
    metal/queues.cpp
    metal/reflection.cpp
    metal/render_encoder.cpp
    metal/render_pass.cpp
    metal/resources.cpp
    metal/states.cpp
    metal/system_folders.cpp
    metal/timeline.cpp
    objc/class.cpp
    objc/foundation.cpp
    objc/message_send.cpp
    objc/object.cpp
    simulator.cpp
)
target_compile_options(metal_simulator PRIVATE -O0)
target_compile_definitions(metal_simulator INTERFACE PLANISH_METAL_SIMULATOR)
target_include_directories(metal_simulator PUBLIC ..)
target_link_libraries(metal_simulator PRIVATE metal_simulator_gpu fmt::fmt xxhash ${CMAKE_DL_LIBS})
target_link_options(metal_simulator INTERFACE LINKER:--no-as-needed)
set_target_properties(metal_simulator metal_simulator_gpu PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 11)

planish_add_test(simulator
    SOURCES tests/behaviour_test.cpp tests/parity_test.cpp tests/rules_test.cpp
    LIBRARIES planish::planish metal_simulator)
