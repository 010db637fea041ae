# For weston_input.c, which the tests compile themselves.
PROJECT_CPPFLAGS += $(addprefix -isystem ,$(wildcard /usr/include/libweston-*) /usr/include/pixman-1)

TEST_PROGRAMS += $(BUILD)/tests/browser/mock-chromium
$(eval $(call program,$(BUILD)/tests/browser/mock-chromium,\
	$(call objects,tests/browser/mock_chromium.c),-rdynamic -ldl))
