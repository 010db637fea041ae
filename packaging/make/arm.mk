# `make test-arm` cross-builds for both kinds of Arm board, and tests the result under qemu-user.

.PHONY: test-arm cross-programs

TRIPLET_arm64 := aarch64-linux-gnu
TRIPLET_armhf := arm-linux-gnueabihf

test-arm:
	@scripts/install-packages build test arm
	@$(MAKE) -j$(JOBS) all $(WORKLOADS) cross-arm64 cross-armhf
	EOFFLOAD_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -n $(JOBS) -m slow tests/packaging/test_arm.py

build-%/sysroot/ready: packaging/packages/build.txt
	packaging/make/make-sysroot $* $(@D)
	@touch $@

# Debian keeps some libraries in folders of their own, which its alternatives would have linked.
cross-%: build-%/sysroot/ready
	@$(MAKE) cross-programs BUILD=build-$* AR=$(TRIPLET_$*)-ar \
		CC='$(TRIPLET_$*)-gcc --sysroot=$(abspath build-$*/sysroot)' \
		LDFLAGS='$(foreach folder,lib/$(TRIPLET_$*) $(addprefix usr/lib/$(TRIPLET_$*)/,. blas lapack),\
			-L$(abspath build-$*/sysroot)/$(folder) -Wl,-rpath-link,$(abspath build-$*/sysroot)/$(folder))'

# As in `make lint`, a conversion is an error in the product but not in the tests.
cross-programs:
	@$(MAKE) all WERROR=1
	@$(MAKE) $(UNIT_TESTS) $(WORKLOADS) WERROR=
