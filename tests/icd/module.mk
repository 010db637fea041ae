$(eval $(call unit_tests,tests/icd,$(call objects,tests/icd/mock.c) \
	$(LIBENGINE) $(LIBWIRE) $(LIBCOMMON),$(WIRE_LIBS) $(COMMON_LIBS)))

TEST_PROGRAMS += $(patsubst %.c,$(BUILD)/%,$(wildcard tests/icd/app_*.c))
$(eval $(call program,$(BUILD)/tests/icd/app_%,$(BUILD)/obj/tests/icd/app_%.o \
	$(call objects,tests/icd/rig.c),-lOpenCL -lcmocka))
