# All but the way in, for the tests to link too.
LIBENGINE := $(BUILD)/lib/libengine.a
$(eval $(call archive,$(LIBENGINE),\
	$(call objects,$(patsubst %,preload/opencl/%/*.c,api source state link place engine layer icd))))

STUB := $(BUILD)/libeoffload.so
CORE := $(BUILD)/libeoffload-core.so
PRODUCTS += $(STUB) $(CORE) $(BUILD)/eoffload.icd
INSTALL_LIB += $(STUB) $(CORE)

$(eval $(call library,$(STUB),$(call objects,preload/opencl/stub/*.c),-Xlinker -Bsymbolic -ldl))

# The stub's dlsym must end in a jump; see there.
$(BUILD)/obj/preload/opencl/stub/lookup.o: COMPILE += -O2 -foptimize-sibling-calls

# The core has threads and exit handlers, so it must never be unloaded.
CORE_PARTS := $(call objects,preload/opencl/core/*.c) \
	$(LIBENGINE) $(LIBOFFLOAD_MODEL) $(LIBWIRE) $(LIBHWCTL) $(LIBCOMMON)
CORE_LIBS := -Xlinker -znodelete -Xlinker -Bsymbolic $(WIRE_LIBS) $(COMMON_LIBS)
$(eval $(call library,$(CORE),$(CORE_PARTS),$(CORE_LIBS)))

$(BUILD)/eoffload.icd: $(CORE)
	$(Q)echo $(abspath $<) >$@

$(eval $(call unit_tests,tests/layer,$(call objects,preload/opencl/state/range_set.c) $(LIBCOMMON)))

# Ordinary OpenCL programs, which the tests run with and without the library.
LAYER_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/layer/app_*.c))
TEST_PROGRAMS += $(LAYER_PROGRAMS)
$(eval $(call program,$(BUILD)/tests/layer/app_%,$(BUILD)/obj/tests/layer/app_%.o \
	$(call objects,tests/layer/rig.c),-lOpenCL -ldl))
TEST_PROGRAMS += $(BUILD)/tests/layer/old_driver.so
$(eval $(call library,$(BUILD)/tests/layer/old_driver.so,$(call objects,tests/layer/old_driver.c)))
TEST_PROGRAMS += $(BUILD)/tests/layer/own_libraries.so
$(eval $(call library,$(BUILD)/tests/layer/own_libraries.so,\
	$(call objects,tests/layer/own_libraries.c)))
