TEST_PROGRAMS += $(BUILD)/bench/browser-hooks
$(eval $(call program,$(BUILD)/bench/browser-hooks,\
	$(call objects,bench/browser/hooks.c) $(BUILD)/lib/libbrowser.a,))

# Chromium runs as nobody, who must be able to read the pages.
BROWSER_PAGES ?= /var/cache/eoffload-pages

.PHONY: bench-browser
bench-browser:
	@scripts/install-packages build test bench-browser
	@$(MAKE) -j$(JOBS) all $(BUILD)/bench/browser-hooks
	$(PYTHON) -m bench.browser.main --build $(BUILD) --pages $(BROWSER_PAGES) $(BENCH_FLAGS)
