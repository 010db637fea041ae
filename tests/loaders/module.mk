LOADER_TESTS := $(BUILD)/tests/loaders
TEST_PROGRAMS += $(addprefix $(LOADER_TESTS)/,opens_opencl bystander next_dlsym.so)
$(eval $(call program,$(LOADER_TESTS)/%,$(BUILD)/obj/tests/loaders/%.o,-ldl))
$(eval $(call library,$(LOADER_TESTS)/next_dlsym.so,$(call objects,tests/loaders/next_dlsym.c),-ldl))

.PHONY: nvidia-loader

# A loader without layers. It needs nothing but the C library.
test-drivers: nvidia-loader
nvidia-loader: build/nvidia/libOpenCL.so.1
build/nvidia/libOpenCL.so.1: | intel-driver
	$(CONDA) create -q -y -p $(abspath $(@D)) --override-channels -c conda-forge --no-deps cuda-opencl
	ln -s $(abspath $(@D))/targets/*/lib/libOpenCL.so.1 $@
