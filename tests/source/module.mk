$(eval $(call unit_tests,tests/source,$(call objects,preload/opencl/source/*.c) $(LIBCOMMON),\
	-lxxhash $(COMMON_LIBS)))
