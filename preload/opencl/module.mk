LIBOPENCL_SHARED := $(BUILD)/lib/libopencl-shared.a
$(eval $(call archive,$(LIBOPENCL_SHARED),\
	$(call objects,preload/opencl/api/*.c preload/opencl/source/*.c preload/opencl/remote/*.c)))

STUB := $(BUILD)/libeoffload.so
CORE := $(BUILD)/libeoffload-core.so
PRODUCTS += $(STUB) $(CORE) $(BUILD)/eoffload.icd
INSTALL_LIB += $(STUB) $(CORE)

$(eval $(call library,$(STUB),$(call objects,preload/opencl/stub/*.c),-Xlinker -Bsymbolic -ldl))

# The stub's dlsym must end in a jump; see there.
$(BUILD)/obj/preload/opencl/stub/lookup.o: COMPILE += -O2 -foptimize-sibling-calls

# The core has threads and exit handlers, so it must never be unloaded.
$(eval $(call library,$(CORE),$(call objects,preload/opencl/core/*.c preload/opencl/router/*.c) \
	$(LIBOPENCL_SHARED) $(LIBOFFLOAD_MODEL) $(LIBWIRE) $(LIBHWCTL) $(LIBCOMMON),\
	-Xlinker -znodelete -Xlinker -Bsymbolic $(WIRE_LIBS) $(COMMON_LIBS)))

$(BUILD)/eoffload.icd: $(CORE)
	$(Q)echo $(abspath $<) >$@

$(eval $(call unit_tests,tests/router,$(call objects,preload/opencl/router/range_set.c) $(LIBCOMMON)))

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
