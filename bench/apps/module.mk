.PHONY: bench-apps

# ROWS narrows it: make bench-apps ROWS=quick, or ROWS='darktable small wifi'.
bench-apps: intel-driver
	@scripts/install-packages build demo bench bench-apps
	@$(MAKE) -j$(JOBS) all $(RELAY)
	@EOFFLOAD_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m bench.apps $(ROWS)
