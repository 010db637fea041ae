LOADER_TESTS := $(BUILD)/tests/loaders
TEST_PROGRAMS += $(addprefix $(LOADER_TESTS)/,opens_opencl bystander next_dlsym.so)
$(eval $(call program,$(LOADER_TESTS)/%,$(BUILD)/obj/tests/loaders/%.o,-ldl))
$(eval $(call library,$(LOADER_TESTS)/next_dlsym.so,$(call objects,tests/loaders/next_dlsym.c),-ldl))
