planish_add_test(interpreted
    SOURCES drafts_test.cpp draws_test.cpp effects_test.cpp ladder_test.cpp writes_test.cpp
        ../../interpreter/cost_model_test.cpp
    LIBRARIES planish::planish
)
if(LINUX)
    target_compile_definitions(test-interpreted PRIVATE PLANISH_OBS_DATA="${PLANISH_OBS_DATA}")
endif()
planish_test_on_metal(interpreted "Drafts.*:InterpretedDraw.*:InterpretedWrites.*:Prepass.*:InterpreterRung.*")
