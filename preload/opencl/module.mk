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

$(eval $(call unit_tests,tests/router,$(call objects,preload/opencl/state/range_set.c) $(LIBCOMMON)))

# Ordinary OpenCL programs, which the tests run with and without the library.
ROUTER_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/router/app_*.c))
TEST_PROGRAMS += $(ROUTER_PROGRAMS)
$(eval $(call program,$(BUILD)/tests/router/app_%,$(BUILD)/obj/tests/router/app_%.o \
	$(call objects,tests/router/rig.c),-lOpenCL -ldl))
TEST_PROGRAMS += $(BUILD)/tests/router/old_driver.so
$(eval $(call library,$(BUILD)/tests/router/old_driver.so,$(call objects,tests/router/old_driver.c)))
TEST_PROGRAMS += $(BUILD)/tests/router/own_libraries.so
$(eval $(call library,$(BUILD)/tests/router/own_libraries.so,\
	$(call objects,tests/router/own_libraries.c)))
