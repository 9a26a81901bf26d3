find_package(Vulkan REQUIRED)
find_package(SPIRV-Tools REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)

planish_add_test(bytecode
    SOURCES agreement_test.cpp bit_check_test.cpp lowering_test.cpp random_program.cpp
    LIBRARIES planish::planish Vulkan::Headers SPIRV-Tools-opt
)
planish_test_on_metal(bytecode "Agreement.*")
