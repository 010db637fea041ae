# Each directory describes its own products in a module.mk, with the rules of packaging/make/.

VERSION := 0.1.0
PREFIX ?= /usr/local

# SANITIZE=address (which includes UBSan) or thread builds into a folder of its own.
SANITIZE ?=
BUILD ?= build$(if $(SANITIZE),-$(SANITIZE))

.DEFAULT_GOAL := all
.PHONY: all clean

include packaging/make/compile.mk
include $(sort $(wildcard */module.mk */*/module.mk))
include packaging/make/check.mk
include packaging/make/install.mk
include packaging/make/arm.mk

all: $(PRODUCTS)

clean:
	rm -rf build build-*

-include $(shell find $(BUILD)/obj $(BUILD)/tidy -name '*.d' 2>/dev/null)
