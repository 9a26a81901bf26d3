set(device_sources
    codecs/astc.cpp codecs/etc2.cpp converted_formats.cpp
    creation.cpp device.cpp inbox.cpp process.cpp records.cpp reporter.cpp shaders.cpp timeline.cpp uniforms.cpp
)
target_sources(planish PRIVATE ${device_sources})
set_source_files_properties(${device_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP device)
if(astcenc_FOUND)
    set_source_files_properties(codecs/astc.cpp TARGET_DIRECTORY planish
        PROPERTIES COMPILE_DEFINITIONS PLANISH_HAS_ASTCENC SKIP_UNITY_BUILD_INCLUSION ON)
    target_link_libraries(planish PRIVATE astcenc::astcenc)
endif()
