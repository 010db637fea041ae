TEST_PROGRAMS += $(patsubst %.c,$(BUILD)/%,$(wildcard tests/drivers/app_*.c)) \
	$(BUILD)/tests/drivers/quirks.so
$(eval $(call program,$(BUILD)/tests/drivers/app_%,$(BUILD)/obj/tests/drivers/app_%.o \
	$(call objects,tests/layer/rig.c),-lOpenCL))
$(eval $(call library,$(BUILD)/tests/drivers/quirks.so,$(call objects,tests/drivers/quirks.c)))

.PHONY: intel-driver test-drivers

# Intel's CPU runtime is not in Debian. CONDA may also be mamba or conda.
CONDA ?= micromamba
intel-driver: build/intel/first
build/intel/first:
	@command -v $(CONDA) >/dev/null || { echo "Intel's OpenCL runtime comes from conda-forge;" \
		"install micromamba, or name another client in CONDA" >&2; exit 1; }
	$(CONDA) create -q -y -p $(abspath $(@D)) --override-channels -c conda-forge intel-opencl-rt
	mkdir $@ && ln -s $(addprefix ../lib/,libstdc++.so.6 libgcc_s.so.1 libtbb.so.12) $@

test-drivers: intel-driver
	@scripts/install-packages build test conformance
	@$(MAKE) -j$(JOBS) test-programs
	@$(MAKE) check SELECT_='more_drivers and not slow'
