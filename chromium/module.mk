# What the browser library and the commands that drive Chromium share.
$(eval $(call archive,$(BUILD)/lib/libchromium.a,$(call objects,chromium/*.c)))

# A script or page becomes the bytes of an array's initializer.
GENERATED += $(BUILD)/gen/chromium/features.js.inc
$(BUILD)/gen/%.inc: %
	@mkdir -p $(@D)
	$(Q)od -An -v -td1 $< | sed 's/[0-9]\+/&,/g' >$@
