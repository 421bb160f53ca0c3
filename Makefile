# Each target first installs what it needs and the machine lacks. The work is in tools/xtask.
PREFIX ?= /usr/local
ARCH ?= sm_90
XTASK = cargo xtask

.PHONY: build demo dist test test-long lint bench install pack-tests clean

build demo dist test test-long lint bench:
	@$(XTASK) $@

# Read from the environment, so that any folder's name stays one word.
install: export FERRY_DESTINATION = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
install:
	@$(XTASK) install "$$FERRY_DESTINATION"

pack-tests:
	@$(XTASK) pack-tests $(ARCH)

clean:
	rm -rf build target device-rtl/target
