# What the bundle's tests and benchmark run.
BUNDLED := $(addprefix $(BUILD)/,eoffload eoffload-probe rpcd hwctld libeoffload.so \
	libeoffload-core.so libeoffload-browser.so bench/opencl_probe bench/tcp_probe bench/relay \
	bench/where_layer.so bench/sobel bench/matmul tests/conformance/sequences \
	tests/drivers/app_kernels tests/drivers/app_meaning tests/drivers/app_failures)
BUNDLE := $(BUILD)/bundle/eoffload-$(VERSION)-$(shell uname -m)

.PHONY: bundle bundle-folder test-bundle

bundle:
	@scripts/install-packages build test
	@$(MAKE) -j$(JOBS) bundle-folder
	$(Q)tar -C $(dir $(BUNDLE)) --owner=0 --group=0 -czf $(BUNDLE).tar.gz $(notdir $(BUNDLE))
	@du -h $(BUNDLE).tar.gz
	@[ $$(stat -c %s $(BUNDLE).tar.gz) -lt 50000000 ] || { echo "That is 50 MB or more" >&2; exit 1; }

bundle-folder: $(BUNDLED)
	$(Q)rm -rf $(BUNDLE)
	$(Q)$(PYTHON) packaging/bundle/assemble.py $(BUILD) $(BUNDLE) $(BUNDLED:$(BUILD)/%=%)

# The whole bundle, in a root folder with little but a shell and Intel's runtime. Needs root.
test-bundle: bundle intel-driver
	tests/bundle/try-bare $(BUNDLE).tar.gz build/intel
