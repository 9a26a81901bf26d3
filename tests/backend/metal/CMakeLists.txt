# These need Metal: a Mac's own, or the simulator.
if(NOT APPLE AND NOT TARGET metal_simulator)
    return()
endif()
planish_add_test(metal SOURCES binding_test.cpp emulation_test.cpp native_test.cpp passes_test.cpp LIBRARIES planish::planish)
if(TARGET metal_simulator)
    target_sources(test-metal
        PRIVATE archiver_folder_test.cpp archives_test.cpp compiles_test.cpp device_test.cpp layer_test.cpp traffic_test.cpp
                workarounds_test.cpp)
    target_link_libraries(test-metal PRIVATE metal_simulator)
endif()
