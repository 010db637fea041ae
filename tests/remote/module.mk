$(eval $(call unit_tests,tests/remote,$(call objects,tests/remote/mock.c) \
	$(LIBENGINE) $(LIBWIRE) $(LIBCOMMON),$(WIRE_LIBS) $(COMMON_LIBS)))

TEST_PROGRAMS += $(patsubst %.c,$(BUILD)/%,$(wildcard tests/remote/app_*.c))
$(eval $(call program,$(BUILD)/tests/remote/app_%,$(BUILD)/obj/tests/remote/app_%.o \
	$(call objects,tests/remote/rig.c),-lOpenCL -lcmocka))
