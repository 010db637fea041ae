# For weston_input.c, which the tests compile themselves where Weston 10 is installed.
PROJECT_CPPFLAGS += -isystem /usr/include/libweston-10 -isystem /usr/include/pixman-1

TEST_PROGRAMS += $(BUILD)/tests/browser/mock-chromium
$(eval $(call program,$(BUILD)/tests/browser/mock-chromium,\
	$(call objects,tests/browser/mock_chromium.c),-rdynamic -ldl))
