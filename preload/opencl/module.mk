LIBOPENCL_SHARED := $(BUILD)/lib/libopencl-shared.a
$(eval $(call archive,$(LIBOPENCL_SHARED),\
	$(call objects,preload/opencl/api/*.c preload/opencl/source/*.c preload/opencl/remote/*.c)))
