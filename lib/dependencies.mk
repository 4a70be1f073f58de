# How the build finds its dependencies. packages.txt says what each is for.

CCACHE = $(shell command -v ccache)
export CCACHE_BASEDIR := $(CURDIR)
FAST_LINKER = $(if $(shell command -v mold),-fuse-ld=mold)

# What the compiler builds for, which need not be what it runs on.
PROCESSOR := $(firstword $(subst -, ,$(shell $(CXX) -dumpmachine 2>/dev/null || uname -m)))

DEPENDENCY_FLAGS := -isystem /usr/include/eigen3 -DCL_TARGET_OPENCL_VERSION=120
# OpenCL is not linked: its loader is opened at run time, so that a model starts on a machine without it.
DEPENDENCY_LIBS := -ltbb -ldl

PACKAGES := $(BUILD)/packages.stamp
$(PACKAGES): lib/packages.txt
	@lib/install-packages $<
	@mkdir -p $(@D) && touch $@

# $(BUILD)/python/NAME is an environment with the packages of lib/NAME-requirements.txt.
$(BUILD)/python/%/ready: lib/%-requirements.txt | $(PACKAGES)
	$(if $(filter lint bench,$*),@lib/install-packages lib/lint-packages.txt)
	@echo "install $<"
	@python3 -m venv $(@D) && $(@D)/bin/pip install --quiet --no-compile --disable-pip-version-check -r $< && touch $@
