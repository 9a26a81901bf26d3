planish_add_test(pipeline SOURCES family_test.cpp ladder_test.cpp prewarm_test.cpp service_test.cpp LIBRARIES planish::planish)
planish_test_on_metal(pipeline "Each/Families*")
