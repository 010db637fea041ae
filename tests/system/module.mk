.PHONY: test-system

# Boots Debian's kernel and systemd under qemu, and tries the packages there. Needs root.
test-system: deb
	@scripts/install-packages test system
	@$(MAKE) -j$(JOBS) $(BUILD)/tests/rpcd/test_sandbox $(BUILD)/bench/matmul
	tests/system/boot $(BUILD)
