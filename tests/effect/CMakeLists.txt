planish_add_test(effect SOURCES effect_test.cpp geometry_test.cpp states_test.cpp LIBRARIES planish::planish)
planish_test_on_metal(effect "EffectTest.*:*EffectGeometry.*")
