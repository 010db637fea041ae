RPCD_UNITS := $(call objects,rpcd/control.c rpcd/sandbox/landlock.c rpcd/worker/peer.c rpcd/worker/watch.c)
$(eval $(call unit_tests,tests/rpcd,$(RPCD_UNITS) $(LIBWIRE) $(LIBCOMMON),$(WIRE_LIBS) $(COMMON_LIBS)))

MOCK_DRIVER := $(call objects,tests/rpcd/mock_driver.c)

TEST_PROGRAMS += $(BUILD)/tests/rpcd/rpcd-on-mock
$(eval $(call program,$(BUILD)/tests/rpcd/rpcd-on-mock,$(RPCD_PARTS) $(MOCK_DRIVER),\
	$(WIRE_LIBS) $(COMMON_LIBS)))

.PHONY: test-load

# 64 clients at once, beside one that keeps crashing its worker.
test-load: test-programs
	EOFFLOAD_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -qs -m slow tests/rpcd
