$(eval $(call archive,$(LIBCOMMON),$(call objects,common/*.c)))
$(eval $(call unit_tests,tests/common,$(LIBCOMMON),$(COMMON_LIBS)))
