TEST_PROGRAMS += $(BUILD)/bench/browser-hooks
$(eval $(call program,$(BUILD)/bench/browser-hooks,\
	$(call objects,bench/browser/hooks.c) $(BUILD)/lib/libbrowser.a,-lm))

# Chromium runs as nobody, who must be able to read the pages.
BROWSER_PAGES ?= /var/cache/eoffload-pages

.PHONY: bench-browser
bench-browser:
	@scripts/install-packages build test bench-browser
	@$(MAKE) -j$(JOBS) all $(BUILD)/bench/browser-hooks
	$(PYTHON) -m bench.browser.main --build $(BUILD) --pages $(BROWSER_PAGES) $(BENCH_FLAGS)

.PHONY: bench-browser-features
bench-browser-features:
	@scripts/install-packages build test
	@$(MAKE) -j$(JOBS) all
	$(PYTHON) -m bench.browser.features --build $(BUILD) --pages $(BROWSER_PAGES)
