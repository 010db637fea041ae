# For weston_input.c, which the tests compile themselves.
PROJECT_CPPFLAGS += $(addprefix -isystem ,$(wildcard /usr/include/libweston-*) /usr/include/pixman-1)

TEST_PROGRAMS += $(BUILD)/tests/browser/mock-chromium
$(eval $(call program,$(BUILD)/tests/browser/mock-chromium,\
	$(call objects,tests/browser/mock_chromium.c),-rdynamic -ldl))

# Firefox, and the longer tests with Chromium. Firefox needs root, for its network namespace.
.PHONY: test-browsers
test-browsers:
	@scripts/install-packages build test bench-browser
	@$(MAKE) -j$(JOBS) test-programs
	EOFFLOAD_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -m slow tests/browser $(TESTS)
