TEST_PROGRAMS += $(BUILD)/tests/hwctl/holder $(BUILD)/tests/hwctl/mock_kernel.so
$(eval $(call program,$(BUILD)/tests/hwctl/holder,$(call objects,tests/hwctl/holder.c) \
	$(BUILD)/libhwctl.so.1,$(BUILD)/libhwctl.so.1 -Xlinker -rpath=$(abspath $(BUILD))))
$(eval $(call library,$(BUILD)/tests/hwctl/mock_kernel.so,$(call objects,tests/hwctl/mock_kernel.c)))
$(eval $(call unit_tests,tests/hwctl,$(LIBHWCTL) $(LIBCOMMON),$(COMMON_LIBS)))
$(BUILD)/tests/hwctl/test_limits: $(call objects,hwctl/daemon/limits.c)
