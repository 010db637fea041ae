RPCD_UNITS := $(call objects,rpcd/control.c rpcd/room.c rpcd/tree.c rpcd/sandbox/*.c \
	rpcd/listener/eviction.c rpcd/worker/allocate.c rpcd/worker/peer.c rpcd/worker/pump.c \
	rpcd/worker/watch.c)
$(eval $(call unit_tests,tests/rpcd,$(RPCD_UNITS) $(LIBWIRE) $(LIBCOMMON),\
	$(WIRE_LIBS) $(COMMON_LIBS) -luv -lseccomp))

TEST_PROGRAMS += $(BUILD)/tests/rpcd/restless_layer.so $(BUILD)/tests/rpcd/without_landlock
$(eval $(call library,$(BUILD)/tests/rpcd/restless_layer.so,$(call objects,tests/rpcd/restless_layer.c)))
$(eval $(call program,$(BUILD)/tests/rpcd/without_landlock,\
	$(call objects,tests/rpcd/without_landlock.c),-lseccomp))

MOCK_DRIVER := $(call objects,tests/rpcd/mock_driver.c)

TEST_PROGRAMS += $(BUILD)/tests/rpcd/rpcd-on-mock
$(eval $(call program,$(BUILD)/tests/rpcd/rpcd-on-mock,$(RPCD_PARTS) $(MOCK_DRIVER),\
	$(WIRE_LIBS) $(COMMON_LIBS) -luv))

.PHONY: test-load

# 64 clients at once beside one that keeps crashing its worker, and 256 that arrive together.
test-load: test-programs
	EOFFLOAD_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -qs -m slow tests/rpcd
