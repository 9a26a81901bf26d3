planish_add_test(bundle SOURCES bundle_test.cpp LIBRARIES planish::planish)
planish_test_on_metal(bundle "BundleDraw.*")
