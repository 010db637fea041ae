# It lies beside hwctld, where the library looks for that.
TEST_PROGRAMS += $(BUILD)/bench-hwctl
$(eval $(call program,$(BUILD)/bench-hwctl,$(call objects,bench/hwctl/*.c) $(LIBHWCTL) $(LIBCOMMON)))

.PHONY: bench-hwctl
bench-hwctl: $(BUILD)/bench-hwctl $(BUILD)/hwctld
	$<
