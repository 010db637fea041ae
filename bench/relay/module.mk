RELAY := $(BUILD)/bench/relay
TEST_PROGRAMS += $(RELAY)
$(eval $(call program,$(RELAY),$(call objects,bench/relay/*.c) $(LIBCOMMON),$(COMMON_LIBS)))
