# Installing and packaging. Nothing installed holds its own path, so the whole tree can be moved.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*STANFUSE_VERSION "\(.*\)"/\1/p' tools/cli/version.hpp)
DIST := $(BUILD)/dist

.PHONY: install uninstall dist

# The path goes through the environment unexpanded, so it may hold spaces, quotes or a dollar sign.
unexport PREFIX DESTDIR
install uninstall: export INSTALL_ROOT = $(value DESTDIR)$(value PREFIX)
PACKAGING = BUILD=$(BUILD) VERSION=$(VERSION) LIBS='$(DEPENDENCY_LIBS)'

install: all ## PREFIX=/usr/local: the command, the library, its headers, and files for pkg-config and CMake
	@$(PACKAGING) make/package/install "$$INSTALL_ROOT"
	@echo "installed $$INSTALL_ROOT/bin/stanfuse"

uninstall: ## remove those again
	@make/package/install --remove "$$INSTALL_ROOT"

dist: all ## a source archive and a Debian package, in build/dist
	@$(PACKAGING) make/package/dist $(DIST)
